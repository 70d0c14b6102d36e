package dialect

import "regexp"

var illegalInName = regexp.MustCompile(`[^\w-]`)

// LegalName returns a tool's name as every vendor takes it: at most 64 letters,
// digits, underscores and hyphens.
func LegalName(name string) string {
	name = illegalInName.ReplaceAllString(name, "_")
	return name[:min(len(name), 64)]
}
