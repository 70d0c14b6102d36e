// Repair measures how often a real model mends one spoiled value to the truth.
//
// Each case is a synthetic text, its true value, and that value with one member
// spoiled, which is given as the draft. docs/real-model.md has the method.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"reflect"

	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A tally counts the endings of one kind of case.
type tally struct{ cases, true, untrue, failed, input, output int }

func main() {
	url := flag.String("upstream", "http://127.0.0.1:8081/v1", "the model's base URL")
	schemas := flag.String("schemas", "auto", "auto for constrained decoding, prompt for none")
	set := flag.String("set", "report", "the cases: tuning or report")
	texts := flag.Int("texts", 4, "texts of each subject; each gives one case of each kind")
	attempts := flag.Int("attempts", 3, "the draft included")
	verbose := flag.Bool("v", false, "print each case that does not end in the truth")
	flag.Parse()

	client := stream.Client{Upstream: &upstream.Upstream{URL: *url, Schemas: *schemas}}
	tallies := map[string]*tally{}
	for _, kind := range kinds {
		tallies[kind] = new(tally)
	}
	for _, subject := range sets[*set] {
		for seed := range *texts {
			for _, c := range subject.cases(rand.New(rand.NewPCG(uint64(seed), 1))) {
				// Coercion is off, since it would mend some of these without the model.
				result, err := stream.Wait(client.Stream(context.Background(), stream.Request{
					Model: "local", Prompt: c.prompt, Schema: []byte(subject.schema), Draft: c.draft,
					Body: []byte(`{"temperature":0,"max_tokens":400}`), Options: stream.Options{NoCoercion: true, Attempts: *attempts},
				}))
				if miss := tallies[c.kind].add(c, result, err); miss != "" && *verbose {
					fmt.Printf("%s, %s: %s\n", c.kind, c.spoiled, miss)
				}
			}
		}
	}
	fmt.Println("| Spoiled | Cases | True | Valid but untrue | Failed | Tokens in, out |\n|---|--:|--:|--:|--:|--:|")
	for _, kind := range kinds {
		t := tallies[kind]
		fmt.Printf("| %s | %d | %d | %d | %d | %d, %d |\n", kind, t.cases, t.true, t.untrue, t.failed, t.input/t.cases, t.output/t.cases)
	}
}

// add counts an ending, and describes it unless it is the truth.
func (t *tally) add(c spoiledCase, result *stream.Result, err error) (miss string) {
	t.cases++
	var usage upstream.Usage
	var value any
	switch failure, _ := err.(*stream.Failure); { //nolint:errorlint // a stream does not wrap it
	case failure != nil && failure.Code != stream.Upstream:
		t.failed, usage, miss = t.failed+1, failure.Usage, fmt.Sprintf("failed after %q", failure.Answers[1:])
	case err != nil:
		log.Fatal(err)
	case json.Unmarshal(result.Value, &value) == nil && reflect.DeepEqual(value, c.truth):
		t.true, usage = t.true+1, result.Usage
	default:
		t.untrue, usage, miss = t.untrue+1, result.Usage, "untrue: "+c.at(value)
	}
	t.input, t.output = t.input+usage.InputTokens, t.output+usage.OutputTokens
	return miss
}
