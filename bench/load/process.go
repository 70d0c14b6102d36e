//go:build linux

package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A process is a server that this program started, and that dies with it.
type process struct {
	*exec.Cmd
	address string
}

func startRole(role string, env ...string) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return start(exec.Command(self), append(env, roleVariable+"="+role))
}

func startShell(command string, env ...string) (*process, error) {
	return start(exec.Command("sh", "-c", "exec "+command), env)
}

// start gives a command a free port in $PORT, and waits until it listens there.
func start(cmd *exec.Cmd, env []string) (*process, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	listener.Close()
	p := &process{cmd, listener.Addr().String()}
	_, port, _ := net.SplitHostPort(p.address)
	cmd.Env, cmd.Stderr = append(append(os.Environ(), env...), "PORT="+port), os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	for range 6000 {
		if conn, err := net.Dial("tcp", p.address); err == nil {
			return p, conn.Close()
		}
		time.Sleep(10 * time.Millisecond)
	}
	p.stop()
	return nil, fmt.Errorf("%s did not listen on $PORT", cmd)
}

func (p *process) url() string { return "http://" + p.address }

func (p *process) stop() {
	_ = p.Process.Signal(syscall.SIGTERM)
	defer time.AfterFunc(3*time.Second, func() { _ = p.Process.Kill() }).Stop()
	_ = p.Wait()
}

// cpu returns the user and system time of all the process's threads.
func (p *process) cpu() time.Duration {
	var t unix.Timespec
	if err := unix.ClockGettime(int32(^p.Process.Pid<<3|2), &t); err != nil { // as clock_getcpuclockid(3) makes it
		return 0
	}
	return time.Duration(t.Nano())
}

// memory returns the bytes in a field of /proc/PID/status, such as VmRSS.
func (p *process) memory(field string) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	_, rest, _ := strings.Cut(string(status), field+":")
	number, _, _ := strings.Cut(rest, "kB")
	kilobytes, _ := strconv.Atoi(strings.TrimSpace(number))
	return kilobytes << 10
}
