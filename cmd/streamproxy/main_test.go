package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// asCommand makes the test binary run as streamproxy.
const asCommand = "TEST_AS_STREAMPROXY"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) == "" {
		os.Exit(m.Run())
	}
	main()
}

// command returns streamproxy with those arguments, and none of this process's settings or keys.
func command(t testing.TB, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, os.Args[0], args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "STREAMPROXY_") || strings.HasPrefix(v, "OTEL_") || strings.Contains(v, "_API_KEY=")
	})
	cmd.Env = append(cmd.Env, asCommand+"=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

// run runs streamproxy to its end.
func run(t *testing.T, stdin string, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errs strings.Builder
	cmd := command(t, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

// write saves a file in a new folder, and returns its path.
func write(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustHold(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in: %.2000s", want, text)
		}
	}
}

func mustLack(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, word := range unwanted {
		if strings.Contains(text, word) {
			t.Errorf("%q is in: %.2000s", word, text)
		}
	}
}

func TestVersion(t *testing.T) {
	if stdout, _, status := run(t, "", "--version"); status != 0 || stdout != "streamproxy "+version()+"\n" {
		t.Errorf("status %d, output %q", status, stdout)
	}
}

func TestRefusalsToStart(t *testing.T) {
	config := write(t, "c.yaml", "tasks:\n  a:\n    model: m\n    prompt: p\n    pubic: true\n")
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"--listen", "0.0.0.0:0"}, 1, "--api-key"},
		{[]string{"serve", "--listen", ":0"}, 1, "--api-key"},
		{[]string{"--upstream", "user:secret@localhost/v1"}, 1, "--upstream: the upstream's URL must be"},
		{[]string{"--config", config}, 1, config + `:5: unknown key "pubic"`},
		{[]string{"--dialect", "morse"}, 2, "--dialect"},
		{[]string{"--max-answer", "lots"}, 2, "--max-answer"},
		{[]string{"--max-streams", "0"}, 2, "--max-streams"},
		{[]string{"--heartbeat", "15"}, 2, "--heartbeat"},
		{[]string{"pars"}, 2, "pars"},
	} {
		stdout, stderr, status := run(t, "", c.args...)
		if status != c.status || stdout != "" {
			t.Errorf("%v: status %d, output %q", c.args, status, stdout)
		}
		mustHold(t, stderr, c.want)
		mustLack(t, stderr, "secret")
	}
}
