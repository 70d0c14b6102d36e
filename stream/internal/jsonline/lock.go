//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package jsonline

import (
	"errors"
	"os"
	"syscall"
)

// Lock waits until no other process has locked the file, and keeps them waiting until it
// is closed. On a file system without locks it does nothing.
func Lock(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX) }

// TryLock is [Lock], but reports false instead of waiting.
func TryLock(file *os.File) bool {
	return !errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
