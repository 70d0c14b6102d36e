package yamljson

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	lineEnd  = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]") // as the library counts lines
	comment  = regexp.MustCompile(`\s(#.*)`)
	numbered = regexp.MustCompile(`^#\d`)
)

// checkComment refuses a member whose unquoted text seems to go on in a comment. In
//
//	prompt: Sum up ticket #{{.id}}
//
// YAML ends the text at "ticket". The signs are a template action in the comment, or a
// number such as #1 after several words.
func (d *Doc) checkComment(key, value *yaml.Node) error {
	if value.Kind != yaml.ScalarNode || value.Style != 0 || value.ShortTag() != "!!str" {
		return nil
	}
	for n := value.Line; n <= len(d.text); n++ {
		line := d.text[n-1]
		words := strings.TrimLeft(line, " \t")
		if n > value.Line && words != "" && len(line)-len(words) < key.Column {
			break // the text goes on only in lines that are indented more than its key
		}
		match := comment.FindStringSubmatch(line)
		if match == nil || strings.HasPrefix(words, "# ") {
			continue
		}
		if strings.Contains(match[1], "{{") || numbered.MatchString(match[1]) && strings.Contains(value.Value, " ") {
			return &Error{n, fmt.Sprintf("%.40q is a comment to YAML, so it is cut from %s; put the text in quotes, or the comment on a line of its own", match[1], key.Value)}
		}
	}
	return nil
}
