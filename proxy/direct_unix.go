//go:build unix

package proxy

import "syscall"

// writeNow writes to a socket without waiting, since Go's sockets are non-blocking.
var writeNow = syscall.Write
