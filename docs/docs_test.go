// Package docs_test holds the manual to the code.
package docs_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var repository = os.DirFS("..")

// files returns the text of each of the repository's files that has the suffix.
func files(t *testing.T, suffix string) map[string]string {
	texts := map[string]string{}
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git" || entry.Name() == ".venv"):
			return fs.SkipDir
		case strings.HasSuffix(name, suffix):
			var text []byte
			text, err = fs.ReadFile(repository, name)
			texts[name] = string(text)
		}
		return err
	})
	if err != nil || len(texts) == 0 {
		t.Fatalf("%d files end in %s: %v", len(texts), suffix, err)
	}
	return texts
}

func TestGoSnippetsComeFromRunnableExamples(t *testing.T) {
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var examples []string
	for _, source := range files(t, "example_test.go") {
		examples = append(examples, squeeze(regexp.MustCompile(`(?m)^\s*// .*$`).ReplaceAllString(source, "")))
	}
	for page, text := range files(t, ".md") {
		for _, block := range regexp.MustCompile("(?ms)^```+go\n(.*?)^```").FindAllStringSubmatch(text, -1) {
			code := squeeze(regexp.MustCompile(`(?m)^\s*//( .*)?$`).ReplaceAllString(block[1], ""))
			if !slices.ContainsFunc(examples, func(example string) bool { return strings.Contains(example, code) }) {
				t.Errorf("%s: no example holds:\n%s", page, block[1])
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := files(t, ".md")
	code, link := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`"), regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for page, text := range pages {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = path.Join(path.Dir(page), match[1])
			}
			heading := regexp.MustCompile(`(?mi)^#+ ` + strings.ReplaceAll(anchor, "-", "[- ]") + "$")
			if _, err := fs.Stat(repository, target); err != nil || anchor != "" && !heading.MatchString(pages[target]) {
				t.Errorf("%s: the link %s is broken", page, match[0])
			}
		}
	}
}
