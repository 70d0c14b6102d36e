package jsonline

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAFailedWriteIsTakenBack(t *testing.T) {
	file, err := os.OpenFile(filepath.Join(t.TempDir(), "lines"), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	// A limit on the size of files cuts a write short, as a full disk does.
	var usual syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual)
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 12, Max: usual.Max}); err != nil {
		t.Skip(err)
	}
	first := Append(file, []byte(`{"n":1}`))
	second := Append(file, []byte(`{"n":2}`))
	_ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)
	third := Append(file, []byte(`{"n":3}`))

	text, _ := os.ReadFile(file.Name())
	if first != nil || second == nil || third != nil || string(text) != "{\"n\":1}\n{\"n\":3}\n" {
		t.Errorf("errors %v, %v and %v; text %q", first, second, third, text)
	}
}
