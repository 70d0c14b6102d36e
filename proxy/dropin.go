package proxy

// dropinRoutes returns the paths at which the proxy stands in for a vendor's API.
func (p *Proxy) dropinRoutes() map[string]route { return nil }
