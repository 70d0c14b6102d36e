//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

const (
	mib = 1 << 20
	key = "the key of the soak run"
)

const tasks = `
tasks:
  small: {model: small, prompt: p, public: true}
  own: {model: 30kb, prompt: p, public: true}
`

// A server is a running streamproxy. It dies with this program.
type server struct {
	*exec.Cmd
	url string
}

func start(binary, dir, upstream string, memory int) (*server, error) {
	config := filepath.Join(dir, "tasks.yaml")
	if err := os.WriteFile(config, []byte(tasks), 0o600); err != nil {
		return nil, err
	}
	s := &server{Cmd: exec.Command(binary, "--listen", "127.0.0.1:0", "--upstream", upstream, "--config", config, "--log-format", "json",
		"--max-memory", strconv.Itoa(memory), "--trusted-proxy", "127.0.0.1", "--public-rate", "100000")}
	s.Env = []string{"STREAMPROXY_API_KEY=" + key}
	s.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	log, err := s.StderrPipe()
	if err = errors.Join(err, s.Start()); err != nil {
		return nil, err
	}
	first, _ := bufio.NewReader(log).ReadBytes('\n')
	var line struct{ URL string }
	if json.Unmarshal(first, &line) != nil || line.URL == "" {
		s.stop()
		return nil, fmt.Errorf("the proxy did not start: %s", first)
	}
	s.url = line.URL
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return s, nil
}

func (s *server) stop() {
	_ = s.Process.Kill()
	_ = s.Wait()
	client.CloseIdleConnections()
}

// peakMemory returns the most bytes that have been resident.
func (s *server) peakMemory() int {
	var kilobytes int
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes << 10
}
