package proxy

import (
	"fmt"

	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A catalog is what the proxy serves. It never changes; a reload replaces it.
type catalog struct {
	upstreams map[string]*upstream.Upstream
	tasks     map[string]Task
}

// Reload replaces [Config.Upstreams] and [Config.Tasks] for new streams. Those that
// are running go on as they began. After an error nothing has changed.
func (p *Proxy) Reload(upstreams map[string]*upstream.Upstream, tasks map[string]Task) error {
	for name, u := range upstreams {
		if u == nil {
			return fmt.Errorf("upstream %q is nil", name)
		}
		if err := u.Check(); err != nil {
			return fmt.Errorf("upstream %q: %w", name, err)
		}
	}
	for name, task := range tasks {
		if name == "" || task.Prepare == nil {
			return fmt.Errorf("task %q needs a name and a Prepare", name)
		}
	}
	p.catalog.Store(&catalog{upstreams, tasks})
	return nil
}

// maxRequest returns the size of the largest request that c may send for anything.
func (k *catalog) maxRequest(c caller, l *Limits) int {
	limit := c.maxRequest(Task{}, l)
	for name, task := range k.tasks {
		if task.Attachments > 0 && c.mayStart(name, k.tasks) == nil {
			limit = max(limit, c.maxRequest(task, l))
		}
	}
	return limit
}
