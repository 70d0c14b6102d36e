package vendorkey

import "testing"

func TestVariable(t *testing.T) {
	for url, want := range map[string]string{
		"https://api.openai.com/v1":              "OPENAI_API_KEY",
		"https://API.Anthropic.com:443/v1":       "ANTHROPIC_API_KEY",
		"https://api.deepseek.com":               "DEEPSEEK_API_KEY",
		"http://api.openai.com/v1":               "",
		"https://api.openai.com:8443/v1":         "",
		"https://api.openai.com.example.test/v1": "",
		"https://api.openai.com@example.test/v1": "",
		"https://example.test/api.openai.com":    "",
		"://":                                    "",
	} {
		if got := Variable(url); got != want {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
}
