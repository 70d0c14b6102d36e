// Command parser times partialjson beside json.Valid and its peers, and prints
// the tables of docs/performance.md. Run it in bench/ on an idle machine:
//
//	go run ./parser
//
// The peers in other languages are timed if they are installed:
//
//	npm install --prefix parser/peers/jsonriver
//	cargo build --release --manifest-path parser/peers/jsonmodem/Cargo.toml
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"regexp"
	"runtime/pprof"
	"strings"
	"time"
)

var (
	only      = flag.String("only", "", "time only the rows whose table/name matches this regular expression")
	profile   = flag.String("cpuprofile", "", "write a CPU profile to this file")
	chartFile = flag.String("chart", "", "draw the peers' table to this SVG file")
	rounds    = flag.Int("rounds", 7, "the timings of which each figure is the least")
)

func main() {
	flag.Parse()
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	streaming()
	peers()
	incrementalPeers()
	typedStreams()
	mendedStreams()
	hostile()
}

// A table prints Markdown, and skips the rows that were not asked for.
type table struct {
	name, caption string
	columns       []string
}

func (t *table) row(name string, cells func() []string) {
	if !must(regexp.MatchString(*only, t.name+"/"+name)) {
		return
	}
	line := func(cells ...string) { fmt.Printf("| %s |\n", strings.Join(cells, " | ")) }
	if t.columns != nil {
		fmt.Printf("\n%s\n\n", t.caption)
		line(t.columns...)
		fmt.Println(strings.Repeat("|---", len(t.columns)) + "|")
		t.columns = nil
	}
	line(append([]string{name}, cells()...)...)
}

// fastest returns the least nanoseconds that each job took. The jobs take turns,
// so that a disturbance does not fall on one of them alone.
func fastest(jobs ...func()) []float64 {
	least := make([]float64, len(jobs))
	repeats := make([]int, len(jobs))
	for i, job := range jobs {
		job() // grows the buffers
		least[i] = timed(job, 1)
		repeats[i] = int(math.Ceil(float64(500*time.Microsecond) / least[i]))
	}
	for range *rounds {
		for i, job := range jobs {
			least[i] = min(least[i], timed(job, repeats[i]))
		}
	}
	return least
}

func timed(job func(), repeats int) float64 {
	start := time.Now()
	for range repeats {
		job()
	}
	return float64(time.Since(start)) / float64(repeats)
}

func figure(x float64) string {
	switch {
	case x < 10:
		return fmt.Sprintf("%.2f", x)
	case x < 100:
		return fmt.Sprintf("%.1f", x)
	}
	return fmt.Sprintf("%.0f", x)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
