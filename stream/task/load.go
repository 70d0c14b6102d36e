package task

import (
	"cmp"
	"maps"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/streamproxy/streamproxy/internal/ordered"
	"github.com/streamproxy/streamproxy/internal/vendorkey"
	"github.com/streamproxy/streamproxy/stream"
	"github.com/streamproxy/streamproxy/stream/upstream"
)

// A Config is what a configuration file defines.
type Config struct {
	Upstreams map[string]*upstream.Upstream // "" is the default one, if there is one
	Tasks     map[string]*Task
}

// Defaults are what a program adds to its configuration file. All are optional.
type Defaults struct {
	// Upstreams can be named by tasks, but not defined again. The one named "" is the
	// default. Without it, that is the file's upstream named "default", or its only one.
	Upstreams map[string]*upstream.Upstream

	Offline  *upstream.Upstream // the default if there is no other, and the file has no upstreams
	Silence  time.Duration      // for the file's upstreams
	Limits   stream.Limits      // for its tasks
	StateKey string             // for its tasks
}

// Config returns the configuration that there is without a file.
func (d Defaults) Config() *Config {
	c := &Config{map[string]*upstream.Upstream{}, map[string]*Task{}}
	maps.Copy(c.Upstreams, d.Upstreams)
	if u := cmp.Or(d.Upstreams[""], d.Offline); u != nil {
		c.Upstreams[""] = u
	}
	return c
}

// Load reads a YAML file of upstreams and tasks, and takes the upstreams' keys from the
// environment. The error lists every mistake, one a line, as file:line: message.
func Load(path string, defaults Defaults) (*Config, error) {
	doc, err := readYAML(path)
	if err != nil {
		return nil, err
	}
	l := loader{file: file{path: path, Doc: doc}, Config: defaults.Config(), defaults: defaults}
	// Names come first, since anything may refer to what follows it.
	var upstreams []*upstream.Upstream
	l.read("the file", doc.Root, fields{
		"upstreams": func(name string, v *ordered.Value) { upstreams = append(upstreams, l.upstream(name, v)) },
		"tasks":     func(name string, _ *ordered.Value) { l.Tasks[name] = &Task{Name: name} },
	})
	l.pickDefault(upstreams)
	for i, u := range upstreams {
		if list := doc.Root.Get("upstreams").Items[i].Get("fallbacks"); list != nil && u.Check() == nil {
			u.Fallbacks = l.fallbacks(list, u, false)
			if err := u.Check(); err != nil {
				l.fail(list, "%v", err)
			}
		}
	}
	for name, t := range l.Tasks {
		if u := l.Upstreams[""]; u != nil {
			t.Upstream = u
		}
		l.task(t, doc.Root.At("tasks", name), "task "+name, fields{"public": &t.Public, "raw": &t.Options.Raw, "reasoning": &t.Options.Reasoning})
	}
	for _, d := range l.defined {
		l.report(d)
	}
	if err := l.err(); err != nil {
		return nil, err
	}
	return l.Config, nil
}

type loader struct {
	file
	*Config
	defaults Defaults
	defined  []definition
}

func (l *loader) pickDefault(own []*upstream.Upstream) {
	switch {
	case len(own) == 0 || l.defaults.Upstreams[""] != nil:
	case l.Upstreams["default"] != nil:
		l.Upstreams[""] = l.Upstreams["default"]
	case len(own) == 1:
		l.Upstreams[""] = own[0]
	default:
		delete(l.Upstreams, "")
	}
}

func (l *loader) upstream(name string, v *ordered.Value) *upstream.Upstream {
	u := &upstream.Upstream{Header: http.Header{}, Silence: l.defaults.Silence}
	var variable string
	l.read("upstream "+name, v, fields{
		"url":       &u.URL,
		"dialect":   (*string)(&u.Dialect),
		"key_env":   &variable,
		"schemas":   &u.Schemas,
		"silence":   &u.Silence,
		"fallbacks": func(*ordered.Value) {},         // read once all names are known
		"headers":   func(string, *ordered.Value) {}, // read once the URL is known
	})
	u.Key = os.Getenv(vendorkey.Variable(u.URL))
	if variable != "" {
		u.Key = l.secret("key_env", u.URL, variable, v.Get("key_env"))
	}
	if headers := v.Get("headers"); headers.Is(ordered.Object) {
		for i, name := range headers.Keys {
			u.Header.Set(name, l.header(name, u.URL, headers.Items[i]))
		}
	}
	if err := u.Check(); err != nil {
		l.fail(v, "upstream %s: %v", name, err)
	}
	if name == "" || l.Upstreams[name] != nil {
		l.fail(v, "the name %q is reserved", name)
	}
	l.Upstreams[name] = u
	return u
}

// header reads the value of a header, which is text or {env: VARIABLE}.
func (l *loader) header(name, url string, v *ordered.Value) (text string) {
	if v.Kind != ordered.Object {
		l.read(name, v, &text)
		return text
	}
	l.read(name, v, fields{"env": &text})
	return strings.TrimSpace(l.secret("env", url, text, v))
}

// secret returns the value of a variable that a key of the file names, if it may be sent to the URL.
func (l *loader) secret(name, url, variable string, at *ordered.Value) string {
	vendors, key := vendorkey.Variable(url), os.Getenv(variable)
	switch host := vendorkey.Host(variable); {
	case !variableName.MatchString(variable): // not quoted, since it may be the key itself
		l.fail(at, "%s must be the name of an environment variable, such as MY_KEY", name)
	case variable == "STREAMPROXY_UPSTREAM_KEY" || variable == "STREAMPROXY_API_KEY" || variable == "STREAMPROXY_STATE_KEY":
		l.fail(at, "%s belongs to the command line's settings; give this upstream a variable of its own", variable)
	case host != "" && variable != vendors:
		l.fail(at, "%s is sent to https://%s only; give this upstream a variable of its own", variable, host)
	case strings.TrimSpace(key) == "":
		l.fail(at, "the environment variable %s is not set", variable)
	}
	return key
}

var variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$|^[a-z_]+$`)

// named reads the name of an upstream or a task. One that is unknown gets a stand-in,
// so that the mistake is reported only once.
func named[T any](f *file, kind string, known map[string]*T, standIn *T, into **T) anyValue {
	return func(v *ordered.Value) {
		if *into = known[v.Text]; *into == nil || v.Text == "" {
			f.fail(v, "unknown %s %s; the %ss are %s", kind, v.JSON(), kind, names(known))
			*into = standIn
		}
	}
}

func (l *loader) namedUpstream(into **upstream.Upstream) anyValue {
	return named(&l.file, "upstream", l.Upstreams, &upstream.Upstream{URL: "http://unknown.invalid"}, into)
}

func (l *loader) namedTask(into **Task) anyValue {
	return named(&l.file, "task", l.Tasks, &Task{}, into)
}
