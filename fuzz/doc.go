// Package fuzz holds the fuzz targets, one for each promise, and their seeds.
//
// go test runs the seeds. To search for new faults, name one target:
//
//	go test ./fuzz -run '^$' -fuzz '^FuzzParserSplits$' -fuzztime 1m
package fuzz
