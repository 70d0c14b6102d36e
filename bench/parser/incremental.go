package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/bench/shapes"
)

// A program times a peer in another language. It reads a JSON list of deltas, and prints nanoseconds.
type program struct {
	name      string
	installed string // a path that exists once it is
	command   []string
}

var programs = []program{
	{"jsonriver 1.1.1 (Node)", "parser/peers/jsonriver/node_modules", []string{"node", "parser/peers/jsonriver/main.js"}},
	{"jsonmodem 0.1.0 (Rust)", jsonmodem, []string{jsonmodem}},
}

const jsonmodem = "parser/peers/jsonmodem/target/release/jsonmodem-timer"

// cell returns the nanoseconds for one of the deltas.
func (p program) cell(deltas [][]byte) string {
	if _, err := os.Stat(p.installed); err != nil {
		return "not installed"
	}
	texts := make([]string, len(deltas))
	for i, delta := range deltas {
		texts[i] = string(delta)
	}
	timer := exec.Command(p.command[0], p.command[1:]...)
	timer.Stdin, timer.Stderr = bytes.NewReader(must(json.Marshal(texts))), os.Stderr
	return figure(must(strconv.ParseFloat(strings.TrimSpace(string(must(timer.Output()))), 64)) / float64(len(deltas)))
}

// incrementalPeers times the peers that, like us, read each byte once.
func incrementalPeers() {
	t := table{
		"incremental", "Nanoseconds for a value after a delta:",
		[]string{"Document", "Parser", "Decoder[any]", programs[0].name, programs[1].name},
	}
	for _, shape := range shapes.Main {
		for _, kb := range sizes {
			t.row(fmt.Sprintf("%s %d KB", shape.Name, kb), func() (cells []string) {
				deltas := shapes.Deltas(shape.Text(kb << 10))
				for _, ns := range fastest(snapshots(deltas), values[any](deltas)) {
					cells = append(cells, figure(ns/float64(len(deltas))))
				}
				for _, p := range programs {
					cells = append(cells, p.cell(deltas))
				}
				return cells
			})
		}
	}
}
