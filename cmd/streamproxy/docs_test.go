package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func readDoc(t *testing.T, path string) string {
	text, err := os.ReadFile(filepath.Join("..", "..", path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestDocumentedFilesLoad(t *testing.T) {
	t.Setenv("GATEWAY_KEY", "k")
	t.Setenv("AZURE_KEY", "k")
	texts := []string{readDoc(t, "examples/streamproxy.yaml")}
	for _, page := range []string{"docs/configuration.md", "docs/tasks.md", "docs/upstreams.md"} {
		blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(readDoc(t, page), -1)
		if len(blocks) == 0 {
			t.Errorf("%s has no example", page)
		}
		for _, block := range blocks {
			texts = append(texts, block[1])
		}
	}
	flags := modelFlags{Config: filepath.Join(filepath.Dir(write(t, "recipe.schema.json", readDoc(t, "examples/recipe.schema.json"))), "c.yaml")}
	for _, text := range texts {
		if err := os.WriteFile(flags.Config, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := flags.load(); err != nil {
			t.Errorf("%v in:\n%s", err, text)
		}
	}
}

func TestEveryFlagIsDocumentedWithItsDefault(t *testing.T) {
	mustListFlags(t, readDoc(t, "docs/configuration.md"), "serve")
}

// mustListFlags checks that a page has a row for each flag of a command, with its default.
func mustListFlags(t *testing.T, page string, args ...string) {
	t.Helper()
	command, err := kong.Must(&cli{}, kong.NoDefaultHelp()).Parse(args)
	if err != nil {
		t.Fatal(err)
	}
	for _, flag := range command.Selected().Flags {
		row := "| `--" + flag.Name + "` | "
		if flag.HasDefault {
			row += "`" + flag.Default + "` "
		}
		mustHold(t, page, row+"|")
	}
}

func TestTheReadmeRequestGivesItsOutput(t *testing.T) {
	example := regexp.MustCompile("(?s)curl -N localhost:8080(\\S+) .*? -d '(.*?)'.*?```text\n(.*?)```").FindStringSubmatch(readDoc(t, "README.md"))
	output := startServer(t, nil).post(example[1], "", example[2])
	// Which partials there are depends on how the tokens happen to arrive.
	shown := strings.Split(example[3], "…")
	mustHold(t, output, "event: partial\n", shown[1], shown[2])
	mustLack(t, output, "ada at example")
}
