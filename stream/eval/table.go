package eval

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
)

// String returns the report as tables for a terminal.
func (r *Report) String() string {
	var b strings.Builder
	line := func(name string, s Share, note string) {
		text := fmt.Sprintf("%-24s %7d %7.2f%%  %s", name, s.Count, 100*s.Share, printable(note))
		b.WriteString(strings.TrimRight(text, " ") + "\n")
	}
	fmt.Fprintf(&b, "%-24s %7d\n", "Trials", r.Trials)
	line("Valid", r.Valid, "")
	line("  as written", r.AsWritten, "")
	line("  after local fixes", r.Fixed, "")
	for i, s := range r.Repaired {
		line(fmt.Sprint("  after round-trip ", i+1), s, "")
	}
	line("Failed", r.Failed, "")
	for _, code := range r.Codes {
		line("  "+code.Name, share(code.Count, r.Trials), code.Example)
	}
	if r.Accuracy != nil {
		line("Correct", r.Accuracy.Correct, fmt.Sprintf("of %d with an expected value", r.Accuracy.Trials))
		writeCounts(&b, "Wrong values", r.Accuracy.Wrong)
	}
	writeCounts(&b, "Commonest errors", r.Errors)
	writeCounts(&b, "Commonest fixes", r.Fixes)

	const tokens, times = "%-16s %9d %9.1f\n", "%-16s %9.1f %9.1f %9.1f %9.1f\n"
	fmt.Fprintf(&b, "\n%-16s %9s %9s\n", "Tokens", "total", "a trial")
	fmt.Fprintf(&b, tokens, "  input", r.Usage.InputTokens, float64(r.Usage.InputTokens)/float64(r.Trials))
	fmt.Fprintf(&b, tokens, "  output", r.Usage.OutputTokens, float64(r.Usage.OutputTokens)/float64(r.Trials))
	fmt.Fprintf(&b, "\n%-16s %9s %9s %9s %9s\n", "Milliseconds", "p50", "p90", "p99", "max")
	fmt.Fprintf(&b, times, "  first partial", r.FirstPartial.P50, r.FirstPartial.P90, r.FirstPartial.P99, r.FirstPartial.Max)
	fmt.Fprintf(&b, times, "  ending", r.Latency.P50, r.Latency.P90, r.Latency.P99, r.Latency.Max)
	return b.String()
}

func writeCounts(b *strings.Builder, title string, counts []Count) {
	if len(counts) > 0 {
		fmt.Fprintf(b, "\n%s\n", title)
	}
	for _, c := range counts {
		text := fmt.Sprintf("%7d  %-24s %s", c.Count, printable(cmp.Or(c.Name, "(the whole value)")), printable(c.Example))
		b.WriteString(strings.TrimRight(text, " ") + "\n")
	}
}

// printable makes a model's text one short line that cannot steer a terminal.
func printable(text string) string {
	const most = 100
	runes := []rune(text)
	if len(runes) > most {
		runes = append(runes[:most], '…')
	}
	for i, r := range runes {
		if !unicode.IsGraphic(r) {
			runes[i] = ' '
		}
	}
	return string(runes)
}
