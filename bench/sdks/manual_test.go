package sdks_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualsPythonPrintsWhatItSays(t *testing.T) {
	require(t, ".venv")
	url := run(t)
	for _, page := range []string{"README.md", "docs/drop-in.md"} {
		text, err := os.ReadFile("../../" + page)
		if err != nil {
			t.Fatal(err)
		}
		code := regexp.MustCompile("(?s)```python\n(.*?)```").FindStringSubmatch(string(text))[1]
		python := exec.CommandContext(t.Context(), ".venv/bin/python", "-c", strings.ReplaceAll(code, "http://localhost:8080", url))
		python.Env = []string{}
		if output, err := python.CombinedOutput(); err != nil || len(output) == 0 || !strings.Contains(string(text), string(output)) {
			t.Errorf("%s: %v: %s", page, err, output)
		}
	}
}
