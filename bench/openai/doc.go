// Package openai shows partialjson on the official OpenAI client's stream, and
// checks that this client can read the scripted replay. It holds only tests.
package openai
