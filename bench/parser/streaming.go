package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"charm.land/fantasy/schema"
	"github.com/kaptinlin/jsonrepair"

	"github.com/streamproxy/streamproxy/bench/shapes"
	"github.com/streamproxy/streamproxy/partialjson"
)

var sizes = []int{1, 16, 256} // KB

// snapshots is the job of writing each piece, and taking a snapshot after it.
func snapshots(pieces [][]byte) func() { return snapshotsBy(new(partialjson.Parser), pieces) }

func snapshotsBy(p *partialjson.Parser, pieces [][]byte) func() {
	return func() {
		p.Reset()
		for _, piece := range pieces {
			_, _ = p.Write(piece)
			p.Snapshot()
		}
		_ = p.Close()
	}
}

// values is snapshots for a Decoder.
func values[T any](pieces [][]byte) func() {
	var d partialjson.Decoder[T]
	return func() {
		d.Reset()
		for _, piece := range pieces {
			_, _ = d.Write(piece)
			d.Value()
		}
		check(d.Close())
	}
}

type records struct {
	Items []struct {
		ID      int      `json:"id"`
		Name    string   `json:"name"`
		Email   string   `json:"email"`
		Status  string   `json:"status"`
		Price   float64  `json:"price"`
		InStock bool     `json:"in_stock"`
		Tags    []string `json:"tags"`
		Note    string   `json:"note"`
	} `json:"items"`
}

type code struct {
	Path string `json:"path"`
	Code string `json:"code"`
}

type book struct {
	Title    string `json:"title"`
	Chapters []struct {
		Title    string `json:"title"`
		Sections []struct {
			Heading    string   `json:"heading"`
			Paragraphs []string `json:"paragraphs"`
		} `json:"sections"`
	} `json:"chapters"`
}

type numbers struct {
	Rows [][]float64 `json:"rows"`
}

type tree struct {
	Name     string `json:"name"`
	Children []tree `json:"children"`
}

type blocks struct {
	Blocks []struct {
		Kind string `json:"kind"`
		Text string `json:"text"`
	} `json:"blocks"`
}

var typed = map[string]func([][]byte) func(){
	"records": values[records], "indented": values[records], "messy": values[records], "code": values[code],
	"chinese": values[book], "numbers": values[numbers], "deep": values[tree], "keys": values[map[string]int],
	"escapes": values[map[string][]string], "union": values[blocks],
}

func streaming() {
	t := table{
		"streaming", "A snapshot or value after every token, and Repair of the whole, as multiples of one json.Valid:",
		[]string{"Document", "json.Valid ns/byte", "Parser ns/token", "Parser", "allocations", "Decoder[struct]", "Decoder[any]", "Repair"},
	}
	for _, shape := range shapes.All {
		kbs := sizes
		if shape.Name == shapes.Keys.Name {
			kbs = append(kbs, 768) // over 50,000 keys
		}
		for _, kb := range kbs {
			t.row(fmt.Sprintf("%s %d KB", shape.Name, kb), func() []string {
				text := shape.Text(kb << 10)
				valid, tokens := text, shapes.Tokens(text)
				if !json.Valid(text) {
					valid = must(partialjson.Repair(text))
				}
				parse := snapshots(tokens)
				ns := fastest(func() { json.Valid(valid) }, parse, typed[shape.Name](tokens), values[any](tokens),
					func() { must(partialjson.Repair(text)) })
				return []string{
					figure(ns[0] / float64(len(valid))), figure(ns[1] / float64(len(tokens))), figure(ns[1] / ns[0]),
					fmt.Sprint(testing.AllocsPerRun(2, parse)), figure(ns[2] / ns[0]), figure(ns[3] / ns[0]), figure(ns[4] / ns[0]),
				}
			})
		}
	}
}

// samples is how many evenly spaced tokens stand for all in timing a peer. Peers
// read the whole prefix again for each, so no token's cost depends on another's.
const samples = 4

func peers() {
	all := []series{{"partialjson", "#4f46e5", nil}, {"fantasy v0.41.2", "#b45309", nil}, {"kaptinlin/jsonrepair v0.2.15", "#be123c", nil}}
	t := table{"peers", "Nanoseconds for a snapshot after a token:", []string{"Document", all[0].name, all[1].name, all[2].name}}
	for _, shape := range shapes.Main {
		for _, kb := range sizes {
			t.row(fmt.Sprintf("%s %d KB", shape.Name, kb), func() (cells []string) {
				tokens := shapes.Tokens(shape.Text(kb << 10))
				var prefixes []string
				for i := range samples {
					prefixes = append(prefixes, string(slices.Concat(tokens[:len(tokens)*(2*i+1)/(2*samples)]...)))
				}
				peer := func(read func(string)) float64 {
					job := func() {
						for _, prefix := range prefixes {
							read(prefix)
						}
					}
					ns := timed(job, 1)
					if ns < float64(100*time.Millisecond) {
						ns = fastest(job)[0]
					}
					return ns / samples
				}
				for i, ns := range []float64{
					fastest(snapshots(tokens))[0] / float64(len(tokens)),
					peer(func(prefix string) { _, _, _ = schema.ParsePartialJSON(prefix) }),
					peer(func(prefix string) { _, _ = jsonrepair.Repair(prefix) }),
				} {
					if cells = append(cells, figure(ns)); shape.Name == shapes.Records.Name {
						all[i].ns = append(all[i].ns, ns)
					}
				}
				return cells
			})
		}
	}
	if *chartFile != "" && len(all[0].ns) == len(sizes) {
		check(os.WriteFile(*chartFile, chart("Time for a snapshot after one token, by size of document (records)", all), 0o644))
	}
}
