//go:build !(linux || darwin || dragonfly || freebsd || netbsd || openbsd)

package jsonline

import "os"

// Lock does nothing on a system without flock.
func Lock(*os.File) {}

// TryLock always succeeds on a system without flock.
func TryLock(*os.File) bool { return true }
