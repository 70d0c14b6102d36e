package proxy

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/streamproxy/streamproxy/proxy/internal/format"
	"github.com/streamproxy/streamproxy/stream"
)

// The formats of each transport; the first is its default.
var (
	httpFormats   = []*format.Format{format.Snapshot, format.Patch, format.JSON, format.Text, format.AGUI}
	socketFormats = []*format.Format{format.Patch, format.Snapshot, format.JSON}
)

// options are the settings in a query, or in a socket message's "options".
type options struct {
	stream.Options
	format   *format.Format
	upstream string
	detach   bool
}

func (p *Proxy) parseOptions(query url.Values, formats []*format.Format) (options, *refusal) {
	o := options{format: formats[0], upstream: query.Get("upstream")}
	o.Limits, o.RepairModel = p.limits.Stream, query.Get("repair_model")
	if query.Has("format") {
		names := make([]string, len(formats))
		for i, f := range formats {
			names[i] = f.Name
		}
		i := slices.Index(names, query.Get("format"))
		if i < 0 {
			return o, badRequest("format must be one of %s", strings.Join(names, ", "))
		}
		o.format = formats[i]
	}
	if query.Has("attempts") {
		o.Attempts, _ = strconv.Atoi(query.Get("attempts")) // an error leaves it out of range
		if o.Attempts < 1 || o.Attempts > p.limits.Attempts {
			return o, badRequest("attempts must be a whole number from 1 to %d", p.limits.Attempts)
		}
	}
	coerce, formatsChecked := true, true
	for name, flag := range map[string]*bool{
		"fail_fast": &o.FailFast, "raw": &o.Raw, "reasoning": &o.Reasoning, "detach": &o.detach,
		"coerce": &coerce, "formats": &formatsChecked, "strict": &o.Strict,
	} {
		if !query.Has(name) {
			continue
		}
		value, err := strconv.ParseBool(query.Get(name))
		if err != nil {
			return o, badRequest("%s must be true or false", name)
		}
		*flag = value
	}
	o.NoCoercion, o.NoFormats = !coerce, !formatsChecked
	return o, nil
}
