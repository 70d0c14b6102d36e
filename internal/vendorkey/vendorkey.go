// Package vendorkey ties each vendor's usual key variable to that vendor's host,
// so that a key which happens to be in the environment goes nowhere else.
package vendorkey

import (
	"net/url"
	"strings"
)

var hosts = map[string]string{
	"ANTHROPIC_API_KEY":  "api.anthropic.com",
	"DEEPSEEK_API_KEY":   "api.deepseek.com",
	"GEMINI_API_KEY":     "generativelanguage.googleapis.com",
	"GROQ_API_KEY":       "api.groq.com",
	"MISTRAL_API_KEY":    "api.mistral.ai",
	"OPENAI_API_KEY":     "api.openai.com",
	"OPENROUTER_API_KEY": "openrouter.ai",
	"XAI_API_KEY":        "api.x.ai",
}

// Host returns the one host to which a variable may be sent, or "" if it is no vendor's.
func Host(variable string) string { return hosts[variable] }

// Variable returns the variable of the vendor whose own https host the URL
// names, or "" if there is none.
func Variable(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme != "https" {
		return ""
	}
	for variable, host := range hosts {
		if strings.TrimSuffix(strings.ToLower(u.Host), ":443") == host {
			return variable
		}
	}
	return ""
}
