//go:build !unix

package proxy

// writeNow is nil where a write to a socket may wait.
var writeNow func(fd int, data []byte) (int, error)
