package main

import (
	"compress/gzip"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/streamproxy/streamproxy/stream/replay"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// awaitLine reads the log up to a line that holds text, and returns that line.
func (s *server) awaitLine(text string) string {
	for s.lines.Scan() {
		if s.log += s.lines.Text() + "\n"; strings.Contains(s.lines.Text(), text) {
			return s.lines.Text()
		}
	}
	s.Fatalf("%q is not in the log: %s", text, s.log)
	return ""
}

func TestHangUpReloads(t *testing.T) {
	release := make(chan struct{})
	url := mockUpstream(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			replay.Script(replay.Answer{Text: "{}"}).ServeHTTP(w, r)
		case <-t.Context().Done():
		}
	}))
	config := write(t, "c.yaml", "tasks: {old: {model: m, prompt: p}}")
	s := startServer(t, nil, "--upstream", url, "--config", config)
	reload := func(text string) string {
		if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_ = s.cmd.Process.Signal(syscall.SIGHUP)
		return s.awaitLine("reloaded")
	}
	running := s.open("/v1/tasks/old", "", "{}")
	mustLack(t, reload("tasks: {new: {model: m, prompt: p}}"), "ERROR")
	mustHold(t, reload("tasks:\n  newer: {model: m, promt: p}"), "ERROR", "c.yaml:2")
	close(release)
	mustHold(t, whole(running), "event: done")
	mustHold(t, s.post("/v1/tasks/new", "", "{}"), "event: done")
	mustHold(t, s.post("/v1/tasks/old", "", "{}"), "404")
}

// A collector takes OTLP over HTTP.
type collector struct {
	*testing.T
	mu       sync.Mutex
	requests int
	spans    []*tracepb.Span
	resource string
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests++
	if got := r.URL.Path + " " + r.Header.Get("Content-Type") + " " + r.Header.Get("Authorization"); got != "/base/v1/traces application/x-protobuf Basic a=" {
		c.Errorf("the collector got %s", got)
	}
	var body io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		body, _ = gzip.NewReader(body)
	}
	data, _ := io.ReadAll(body)
	var traces tracepb.TracesData
	if err := proto.Unmarshal(data, &traces); err != nil {
		c.Error(err)
	}
	for _, resource := range traces.ResourceSpans {
		c.resource, c.spans = resource.Resource.String(), append(c.spans, resource.ScopeSpans[0].Spans...)
	}
}

func describe(span *tracepb.Span) string {
	text := fmt.Sprintln(span.Name, span.Kind, span.Status.GetCode())
	for _, a := range span.Attributes {
		_, value, _ := strings.Cut(a.Value.String(), ":")
		text += a.Key + "=" + strings.TrimSpace(value) + "\n"
	}
	return text
}

const callersTrace, callersSpan = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"

// traced runs a stream that is repaired and one that fails, and returns what a collector got.
func traced(t *testing.T, env ...string) (*collector, *server) {
	c, usage := &collector{T: t}, upstream.Usage{InputTokens: 10, OutputTokens: 3}
	model := replay.Script(replay.Answer{Text: `{"n":"private answer"}`, Usage: usage}, replay.Answer{Text: `{"n":1}`}, replay.Answer{Status: 400, Error: "private error"})
	s := startServer(t, append(env, "OTEL_EXPORTER_OTLP_ENDPOINT="+mockUpstream(t, c)+"/base/", "OTEL_EXPORTER_OTLP_HEADERS=Authorization=Basic%20a=", "OTEL_BSP_SCHEDULE_DELAY=10"),
		"--upstream", mockUpstream(t, model), "--config", write(t, "c.yaml", "tasks: {count: {model: m, prompt: private prompt, schema: {properties: {n: {type: integer}}}}}"))
	request, _ := http.NewRequest(http.MethodPost, s.url+"/v1/tasks/count", strings.NewReader("{}"))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Traceparent": {"00-" + callersTrace + "-" + callersSpan + "-01"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	mustHold(t, whole(response), "event: done")
	mustHold(t, s.post("/v1/streams", "", question), "event: failed")
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	s.wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	return c, s
}

func TestTraces(t *testing.T) {
	c, s := traced(t, "OTEL_SERVICE_NAME=recipes", "OTEL_EXPORTER_OTLP_COMPRESSION=gzip")
	if len(c.spans) != 5 {
		t.Fatalf("%d spans: %s", len(c.spans), s.log)
	}
	call, repair, stream := c.spans[0], c.spans[1], c.spans[2]
	for span, parent := range map[*tracepb.Span]string{stream: callersSpan, call: hex.EncodeToString(stream.SpanId), repair: hex.EncodeToString(stream.SpanId)} {
		if hex.EncodeToString(span.TraceId) != callersTrace || hex.EncodeToString(span.ParentSpanId) != parent {
			t.Errorf("%s is in trace %x under %x", span.Name, span.TraceId, span.ParentSpanId)
		}
	}
	mustHold(t, describe(stream), "stream count SPAN_KIND_SERVER STATUS_CODE_UNSET", `streamproxy.outcome="done"`, "streamproxy.attempts=2", `streamproxy.keywords="type"`)
	mustHold(t, describe(call), "chat m SPAN_KIND_CLIENT", `gen_ai.operation.name="chat"`, `gen_ai.request.model="m"`, "gen_ai.usage.input_tokens=10",
		"gen_ai.usage.output_tokens=3", "gen_ai.provider.name", `server.address="127.0.0.1"`, "stop")
	mustHold(t, describe(c.spans[3]), "STATUS_CODE_ERROR", `error.type="400"`)
	mustHold(t, describe(c.spans[4]), "STATUS_CODE_ERROR", `error.type="upstream"`)
	mustHold(t, c.resource, "recipes")
	mustHold(t, s.log, `"trace":"`+callersTrace)
	mustLack(t, fmt.Sprint(c.spans), "private")
}

func TestTraceContent(t *testing.T) {
	c, _ := traced(t, "STREAMPROXY_TRACE_CONTENT=true")
	mustHold(t, fmt.Sprint(c.spans), "gen_ai.input.messages", "private prompt", "gen_ai.output.messages", "private answer", "a private question")
}

func TestTracesOff(t *testing.T) {
	for _, variable := range []string{"OTEL_SDK_DISABLED=true", "OTEL_TRACES_EXPORTER=none"} {
		if c, s := traced(t, variable); c.requests > 0 || strings.Contains(s.log, `"trace"`) {
			t.Errorf("%s: %d requests; %s", variable, c.requests, s.log)
		}
	}
}
