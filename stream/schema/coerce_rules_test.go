package schema

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// object returns the schema of an open object. A name that ends in ? is optional.
func object(pairs ...string) string {
	var members, required []string
	for pair := range slices.Chunk(pairs, 2) {
		name, optional := strings.CutSuffix(pair[0], "?")
		members = append(members, fmt.Sprintf("%q:%s", name, pair[1]))
		if !optional {
			required = append(required, fmt.Sprintf("%q", name))
		}
	}
	return `{"type":"object","properties":{` + strings.Join(members, ",") + `},"required":[` + strings.Join(required, ",") + `]}`
}

func with(keywords, doc string) string { return "{" + keywords + "," + doc[1:] }
func closed(doc string) string         { return with(`"additionalProperties":false`, doc) }
func listOf(doc string) string         { return `{"type":"array","items":` + doc + `}` }
func anyOf(docs ...string) string      { return `{"anyOf":[` + strings.Join(docs, ",") + `]}` }

const (
	aString  = `{"type":"string"}`
	anInt    = `{"type":"integer"}`
	aNumber  = `{"type":"number"}`
	aBoolean = `{"type":"boolean"}`
	aNull    = `{"type":"null"}`

	refused   = "refused"
	unchanged = "unchanged"
)

var (
	book  = object("title", aString, "page_count?", anInt)
	shelf = object("books", listOf(book))
	job   = object("file_path", aString, "dry_run?", aBoolean, "retries?", anInt)
)

// A readingCase is a value, what it is read as, and its fixes as kind@path.
type readingCase struct{ value, want, fixes string }

// checkReadings checks that Coerce and a filter, fed a byte at a time, read each case as wanted.
func checkReadings(t *testing.T, doc string, cases ...readingCase) {
	t.Helper()
	s := mustCompile(t, doc)
	for _, c := range cases {
		got, fixes := s.Coerce([]byte(c.value))
		problems, err := s.Validate(got)
		partials, f := stream(t, s, true, c.value)
		var listed []string
		for _, fix := range fixes {
			listed = append(listed, fix.Kind+"@"+fix.Path)
		}
		if c.want == unchanged {
			c.want = c.value
		}
		switch {
		case err != nil || f.stopped != nil:
			t.Errorf("%s: errors %v, %v", c.value, err, f.stopped)
		case c.want == refused:
			if problems == nil || f.Violation() == nil {
				t.Errorf("%s: read as %s, with violation %v", c.value, got, f.Violation())
			}
		case string(got) != c.want || problems != nil || strings.Join(listed, " ") != c.fixes:
			t.Errorf("%s: read as %s, with fixes %v and problems %v", c.value, got, listed, problems)
		case last(partials) != c.want || f.Violation() != nil:
			t.Errorf("%s: streamed as %s, with violation %v", c.value, last(partials), f.Violation())
		}
	}
}

func checkRefused(t *testing.T, doc string, values ...string) {
	t.Helper()
	for _, value := range values {
		checkReadings(t, doc, readingCase{value: value, want: refused})
	}
}

// checkScalars checks values and their readings in turn, each with one fix of a kind.
func checkScalars(t *testing.T, doc, kind string, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		checkReadings(t, doc, readingCase{pair[0], pair[1], kind + "@"})
	}
}

func TestExtraWrappers(t *testing.T) {
	const emma = `{"title":"Emma"}`
	for _, doc := range []string{book, closed(book)} {
		checkScalars(t, with(`"title":"Book"`, doc), "extra_wrapper",
			`{"properties":`+emma+`}`, emma, `{"Result":`+emma+`}`, emma, `{"book":`+emma+`}`, emma,
			`{"name":"book","arguments":`+emma+`}`, emma, `{"arguments":`+emma+`,"name":"Book"}`, emma,
			`{"type":"object","properties":`+emma+`,"required":["title"]}`, emma)
		checkReadings(t, doc,
			readingCase{`{"data":{"result":{"Title":1}}}`, `{"title":"1"}`, "extra_wrapper@ extra_wrapper@ key_spelling@/title scalar_type@/title"},
			readingCase{`{"type":"function","name":"save","parameters":"{\"title\":\"Emma\"}"}`, emma, "extra_wrapper@ coerced@"},
			readingCase{`"{\"data\":{\"title\":\"Emma\"}}"`, emma, "coerced@ extra_wrapper@"})
		checkRefused(t, doc, `{"error":`+emma+`}`, `{"example":`+emma+`}`, `{"input":`+emma+`}`, `{"data":`+emma+`,"ok":false}`,
			`{"ok":false,"data":`+emma+`}`, `{"name":"jo","data":`+emma+`}`, `{"data":`+emma+`,"name":"jo"}`,
			`{"name":"Jo March","parameters":`+emma+`}`, `{"data":`+emma+`,"result":`+emma+`}`, `{"arguments":"{\"title\":"}`)
	}
	checkRefused(t, object("name", aString, "age?", anInt), `[{"name":"save","arguments":{"name":"Jo"}}]`, `[{"name":"save","arguments":[]}]`,
		`{"name":"save","age":"1","data":{"name":"Jo"}}`)
	checkRefused(t, with(`"title":"save"`, book), `{"name":"delete","arguments":`+emma+`}`)
	checkRefused(t, object("meta", `{"type":"object"}`), `{"properties":{"meta":{"type":"object"}}}`)
	checkReadings(t, book, readingCase{`{"data":{"title":"a"},"title":"b"}`, unchanged, ""},
		readingCase{`{"data":{"title":[],"page_count":"1"},"title":"b"}`, unchanged, ""})
	checkScalars(t, listOf(book), "extra_wrapper", `{"items":[`+emma+`]}`, `[`+emma+`]`, `{"results":[]}`, `[]`,
		`{"type":"array","items":[]}`, `[]`)
	checkScalars(t, `{"type":"array","items":{"$ref":"#/$defs/Story"},"$defs":{"Story":`+book+`}}`, "extra_wrapper", `{"stories":[]}`, `[]`)
	checkRefused(t, listOf(aString), `{"errors":["a"]}`, `{"items":["a"],"more":true}`, `{"result":"failed"}`, `{"items":null}`)
	checkRefused(t, listOf(object("type", aString)), `{"type":"array","items":{"type":"object"}}`)
	checkReadings(t, shelf, readingCase{`{"books":{"books":[{"book":` + emma + `}]}}`, `{"books":[` + emma + `]}`, "extra_wrapper@/books extra_wrapper@/books/0"})
	checkScalars(t, anInt, "extra_wrapper", `{"value":3}`, `3`, `{"type":"integer","value":3}`, `3`)
	checkRefused(t, anInt, `{"value":3,"unit":"kg"}`, `{"max":3}`)
	checkReadings(t, figures, readingCase{`{"data":{"size":"2","kind":"circle"}}`, `{"size":2,"kind":"circle"}`, "extra_wrapper@ coerced@/size"})

	// An object that requires nothing allows a wrapper, until something else is wrong.
	loose := object("query", object("text?", aString), "limit?", anInt)
	checkReadings(t, loose, readingCase{`{"query":{"data":{"text":"a"}},"limit":1}`, unchanged, ""},
		readingCase{`{"query":{"data":{"text":"a"}},"limit":"1"}`, `{"query":{"text":"a"},"limit":1}`, "extra_wrapper@/query coerced@/limit"})
}

func TestMissingWrappers(t *testing.T) {
	const emma = `{"title":"Emma"}`
	checkScalars(t, shelf, "missing_wrapper", `[`+emma+`,`+emma+`]`, `{"books":[`+emma+`,`+emma+`]}`, `[]`, `{"books":[]}`)
	checkReadings(t, shelf, readingCase{emma, `{"books":[` + emma + `]}`, "missing_wrapper@ missing_list@/books"},
		readingCase{`{"title":"Mine","books":[]}`, unchanged, ""})
	checkScalars(t, object("book", book), "missing_wrapper", emma, `{"book":`+emma+`}`)
	checkRefused(t, shelf, `{"title":"Mine","novels":[`+emma+`]}`)
	checkRefused(t, object("to", book, "from?", book), emma)
	checkRefused(t, object("likes", listOf(aString), "dislikes?", listOf(aString)), `["a"]`)
	checkRefused(t, object("query?", aString, "errors?", listOf(aString)), `["a"]`)
	checkRefused(t, object("title?", aString, "parts", listOf(book)), `[`+emma+`]`)
	checkRefused(t, anyOf(aString, object("tags", listOf(aString))), `["a"]`)
}

func TestOneAndMany(t *testing.T) {
	const emma = `{"title":"Emma"}`
	checkScalars(t, listOf(aString), "missing_list", `"a/b.md"`, `["a/b.md"]`, `"a@example.com"`, `["a@example.com"]`)
	checkRefused(t, listOf(aString), `"Bath, York"`, `"Bath and York"`, `"a;b"`, `"ls -l"`, `"none"`, `"N/A"`, `"None."`, `"-"`, `""`, `null`, `3`, `"[a]"`)
	checkScalars(t, listOf(`{"enum":["none","a b"]}`), "missing_list", `"none"`, `["none"]`, `"a b"`, `["a b"]`)
	checkReadings(t, listOf(anInt), readingCase{`5`, `[5]`, "missing_list@"}, readingCase{`"5"`, `[5]`, "missing_list@ coerced@/0"})
	checkRefused(t, listOf(anInt), `"100,200"`, `"100 200"`, `"1-3"`)
	checkRefused(t, listOf(listOf(anInt)), `[1,2]`, `1`)
	checkScalars(t, listOf(book), "missing_list", emma, `[`+emma+`]`)
	checkScalars(t, listOf(object("value", anInt)), "missing_list", `{"value":1}`, `[{"value":1}]`)
	checkRefused(t, listOf(object("title?", aString)), `{}`, `{"error":"x"}`, `{"title":"Mine","novels":[]}`)

	checkScalars(t, book, "extra_list", `[`+emma+`]`, emma)
	checkScalars(t, aString, "extra_list", `["a"]`, `"a"`, `["`+strings.Repeat("a", 2*maxPeek)+`"]`, `"`+strings.Repeat("a", 2*maxPeek)+`"`)
	checkRefused(t, book, `[`+emma+`,`+emma+`]`, `[]`)
	checkRefused(t, aString, `["a","b"]`, `[]`, `[null]`, `["`+strings.Repeat("a", 2*maxPeek)+`","b"]`)
	checkRefused(t, object("title?", aString), `[{"error":"x"}]`, `[{}]`)
}

func TestNoValue(t *testing.T) {
	doc := object("id", anInt, "limit?", anInt, "note?", `{"type":"string","minLength":1}`, "text?", aString, "age?", anyOf(anInt, aNull))
	checkReadings(t, doc,
		readingCase{`{"limit":null,"id":1,"note":""}`, `{"id":1}`, "no_value@/limit no_value@/note"},
		readingCase{`{"id":1,"limit":"null","age":""}`, `{"id":1,"age":null}`, "no_value@/limit no_value@/age"},
		readingCase{`{"id":1,"age":"NULL","text":"null"}`, `{"id":1,"age":null,"text":"null"}`, "no_value@/age"})
	checkRefused(t, doc, `{"id":null}`, `{"id":""}`, `{"id":1,"limit":"none"}`, `{"id":1,"limit":[]}`)
	checkRefused(t, `{"additionalProperties":`+anInt+`}`, `{"a":null}`)
	checkRefused(t, listOf(anInt), `[1,null]`)
}

func TestKeySpelling(t *testing.T) {
	const want = `{"file_path":"a","dry_run":true}`
	for _, doc := range []string{job, closed(job)} {
		checkReadings(t, doc,
			readingCase{`{"File Path":"a","dry-run":true}`, want, "key_spelling@/file_path key_spelling@/dry_run"},
			readingCase{`{"dryRun":true,"filePath":"a"}`, `{"dry_run":true,"file_path":"a"}`, "key_spelling@/dry_run key_spelling@/file_path"},
			readingCase{`{"file_path":"a","dryRun":true,"retries":null}`, want, "key_spelling@/dry_run no_value@/retries"})
		checkRefused(t, doc, `{"filePath":"a","FilePath":"b"}`, `{"_file_path":"a"}`, `{"path":"a"}`,
			`{"file_path":"a","dry_run":null,"dryRun":true}`, `{"file_path":"a","dry_run":false,"dryRun":true,"retries":"1"}`)
	}
	checkReadings(t, job, readingCase{`{"file_path":"a","dryRun":true}`, unchanged, ""},
		readingCase{`{"filePath":1,"dryRun":[],"file_path":"b"}`, unchanged, ""})
	checkRefused(t, closed(job), `{"filePath":"a","file_path":"b"}`, `{"file_path":"a","filePath":"b"}`)
	checkRefused(t, object("id?", anInt, "ID?", anInt, "n", anInt), `{"Id":1,"n":"1"}`)
	checkReadings(t, anyOf(object("a", anInt), object("b", anInt, "c", anInt, "a?", aString), object("b", anInt, "c?", aNull, "a?", aBoolean)),
		readingCase{`{"A":1,"b":1,"c":"x"}`, `{"a":1,"b":1,"c":"x"}`, "key_spelling@/a"})
	checkReadings(t, anyOf(object("a", `{}`), object("b", anInt, "c?", aNull, "a?", aBoolean)),
		readingCase{`{"A":1,"b":1,"c":"x"}`, `{"a":1,"b":1,"c":"x"}`, "key_spelling@/a"})
	checkReadings(t, figures, readingCase{`{"Kind":"circle","Size":"2"}`, `{"kind":"circle","size":2}`, "key_spelling@/kind key_spelling@/size coerced@/size"})
}

func TestScalarTypes(t *testing.T) {
	checkScalars(t, aString, "scalar_type", `1.10`, `"1.10"`, `12345678901234567890`, `"12345678901234567890"`)
	checkScalars(t, aBoolean, "scalar_type", `"Yes"`, `true`, `"no"`, `false`)
	checkRefused(t, aString, `false`, `null`)
	checkRefused(t, aBoolean, `1`, `"maybe"`)
	checkRefused(t, anyOf(aString, `{"type":"integer","maximum":5}`), `6`)
	checkRefused(t, anyOf(aString, listOf(anInt)), `6`)
	checkRefused(t, anyOf(aBoolean, `{"const":"NO"}`), `"no"`)
	checkRefused(t, anyOf(object("a", aString, "b", aString), object("a", anInt, "b", anInt)), `{"a":"1","b":2}`)

	const levels = `{"enum":["in_progress","A","12","1","to do","to-do"]}`
	checkScalars(t, levels, "enum_spelling", `"In Progress"`, `"in_progress"`, `"inProgress"`, `"in_progress"`, `" a "`, `"A"`)
	checkRefused(t, levels, `"A-"`, `"A+"`, `"1-2"`, `"-1"`, `"todo"`, `"not in progress"`)
}

func TestNumberFormats(t *testing.T) {
	checkScalars(t, aNumber, "number_format", `"$1,234.50"`, `1234.50`, `"1.234,5 €"`, `1234.5`, `"-£7"`, `-7`, `"1 234 567"`, `1234567`,
		`"12,5"`, `12.5`, `"0,125"`, `0.125`, `"$1,234"`, `1234`, `"$5 USD"`, `5`, `"1,234,567"`, `1234567`)
	checkScalars(t, anInt, "number_format", `"1,000"`, `1000`, `" 1"`, `1`)
	checkRefused(t, aNumber, `"1,234"`, `"€1.234"`, `"€1,234"`, `"15%"`, `"5k"`, `"$5M"`, `"5 kg"`, `"5 LBS"`, `"(5)"`, `"1,23,4"`, `"$5 CAD"`, `"--5"`, `"1-2"`)
	checkScalars(t, anInt, "number_format", `"1.234.567"`, `1234567`, `"1.200.000.000"`, `1200000000`)
	checkRefused(t, anInt, `"192.168.100.200"`, `"1.000"`, `"1.234"`, `"$7.25"`)
	checkRefused(t, listOf(aNumber), `["$5","€5"]`)
	checkRefused(t, object("priceEUR", aNumber), `{"priceEUR":"$5"}`)
	checkRefused(t, object("total_cents", anInt), `{"total_cents":"$5"}`)
	checkRefused(t, object("total", aNumber, "currency", aString), `{"total":"$5","currency":"CAD"}`)
	checkRefused(t, object("total", with(`"description":"In euros"`, anyOf(aNumber, aNull))), `{"total":"$5"}`)
	checkReadings(t, object("total", aNumber, "currency", aString),
		readingCase{`{"total":"€5","currency":"EUR"}`, `{"total":5,"currency":"EUR"}`, "number_format@/total"})
}

func TestACurrencyIsKeptIfTheSchemaNamesAnotherUnit(t *testing.T) {
	const cents = `"description":"In cents"`
	defs := func(name, doc string) string { return `"$defs":{"` + name + `":` + doc + `}` }
	ref := func(name string) string { return `{"$ref":"#/$defs/` + name + `"}` }
	checkRefused(t, listOf(with(cents, anyOf(anInt, aNull))), `["$7"]`)
	checkRefused(t, `{"prefixItems":[`+with(cents, anyOf(anInt, aNull))+`]}`, `["$7"]`)
	checkRefused(t, with(defs("n", anInt), listOf(with(cents, ref("n")))), `["$7"]`)
	checkRefused(t, with(defs("n", with(cents, anyOf(anInt, aNull))), object("total", ref("n"))), `{"total":"$7"}`)
	checkRefused(t, with(defs("n", anInt), object("total", anyOf(with(cents, ref("n")), aNull))), `{"total":"$7"}`)
	checkRefused(t, with(defs("bill", object("total", anInt)), with(cents, ref("bill"))), `{"total":"$7"}`)
	checkRefused(t, with(defs("Cents", anInt), object("total", ref("Cents"))), `{"total":"$7"}`)
	checkRefused(t, object("total_cents", anInt), `{"totalcents":"$7"}`)
	checkRefused(t, object("totals_in_cents", listOf(anInt)), `["$7"]`)
	checkRefused(t, with(`"description":"In million USD"`, aNumber), `"$7,000,000"`)
	checkRefused(t, with(`"description":"In TRY"`, aNumber), `"$7"`)
	checkRefused(t, object("total", aNumber, "currency", aString), `{"total":"$7","currency":"COP"}`)

	bills := anyOf(object("kind", `{"const":"a"}`, "total", with(cents, anInt)), object("kind", `{"const":"b"}`, "total", ref("n")))
	checkReadings(t, with(defs("n", with(`"description":"Try to give the net amount"`, aNumber)), bills),
		readingCase{`{"kind":"b","total":"€7"}`, `{"kind":"b","total":7}`, "number_format@/total"})
}

func TestAMisplacedGroupSeparatorIsNoDecimalComma(t *testing.T) {
	checkRefused(t, anInt, `"10,0000"`, `"1234,000"`)
	checkRefused(t, aNumber, `"$1234,567"`, `"¥10,0000"`)
	checkScalars(t, anInt, "number_format", `"12,00 €"`, `12.00`)
}

func TestDateFormats(t *testing.T) {
	const date, clock, both = `{"type":"string","format":"date"}`, `{"type":"string","format":"time"}`, `{"type":"string","format":"date-time"}`
	for _, text := range []string{"3 March 2031", "March 3rd, 2031", "Monday, the 3rd of March 2031", "Mon 3 Mar. 2031", "03-MAR-2031", "2031/3/3", "3.3.2031", "2031年3月3日"} {
		checkScalars(t, date, "date_format", `"`+text+`"`, `"2031-03-03"`)
	}
	checkScalars(t, date, "date_format", `"25/12/2031"`, `"2031-12-25"`, `"12/25/2031"`, `"2031-12-25"`, `"1 August 2031"`, `"2031-08-01"`)
	checkRefused(t, date, `"03/04/2031"`, `"Tuesday 03/04/2031"`, `"3 March 31"`, `"March 2031"`, `"3 March"`, `"Friday 3 March 2031"`, `"30 February 2031"`,
		`"before 3 March 2031"`, `"3-4 March 2031"`, `"2031-03-03T10:00:00Z"`, `20310303`)
	checkScalars(t, both, "date_format", `"2031-03-03 14:30:00+0100"`, `"2031-03-03T14:30:00+01:00"`, `"2031-03-03T14:30-05:00"`, `"2031-03-03T14:30:00-05:00"`,
		`"3 March 2031 at 2:30 PM UTC"`, `"2031-03-03T14:30:00Z"`, `"Mon, 03 Mar 2031 14:30:05 GMT"`, `"2031-03-03T14:30:05Z"`)
	checkRefused(t, both, `"2031-03-03"`, `"2031-03-03 14:30:00"`, `"2031-03-03 14:30 CST"`, `"2031-03-03 09:00-11:00"`)
	checkScalars(t, clock, "date_format", `"12 am UTC"`, `"00:00:00Z"`, `"14:30Z"`, `"14:30:00Z"`)
	checkRefused(t, clock, `"14:30"`, `"2:30 UTC"`, `"13 pm UTC"`, `"09:00-11:00"`)
}

func TestRowsFlowThroughCoercion(t *testing.T) {
	list := "[" + repeat(200, func(i int) string { return fmt.Sprintf(`{"Title":"t","page_count":%d}`, i) }) + "]"
	tagged := anyOf(object("kind", `{"const":"a"}`, "books", listOf(book)), object("kind", `{"const":"b"}`))
	for _, c := range []struct{ schema, before, after string }{
		{listOf(book), `{"items":`, `}`},
		{shelf, ``, ``},
		{shelf, `{"Books":`, `}`},
		{shelf, `[{"books":`, `}]`},
		{shelf, `{"name":"save","arguments":{"books":`, `}}`},
		{listOf(shelf), `{"books":`, `}`},
		{object("shelf", shelf), `{"books":`, `}`},
		{tagged, `{"result":{"kind":"a","books":`, `}}`},
	} {
		f, source := mustCompile(t, c.schema).NewFilter(true), []byte(c.before+list+c.after)
		for row, kept := 0, 0; row < 200; row++ {
			end := kept + strings.IndexByte(string(source[kept:]), '}') + 1
			if typed, _ := f.Update(source[:end], kept); strings.Count(string(typed), `"title"`) != row+1 {
				t.Fatalf("%s…: row %d is not in %s", c.before, row, typed)
			}
			kept = end
		}
		if f.Update(source, len(source)-len(c.after)-1); f.Resets() != 0 || f.Violation() != nil {
			t.Errorf("%s…: %d resets, violation %v", c.before, f.Resets(), f.Violation())
		}
	}
}

func TestWrongGuessIsTakenBack(t *testing.T) {
	const source = `{"data":{"title":"a","page_count":[]},"title":"b"}`
	f, cut := mustCompile(t, book).NewFilter(true), strings.IndexByte(source, '}')
	if typed, _ := f.Update([]byte(source[:cut]), 0); string(typed) != `{"title":"a"` || f.Violation() != nil {
		t.Errorf("guessed %s, with violation %v", typed, f.Violation())
	}
	if typed, kept := f.Update([]byte(source), cut); string(typed) != source || kept != 0 || f.Resets() != 1 {
		t.Errorf("then %s, keeping %d, after %d resets", typed, kept, f.Resets())
	}
}

// The meter, not a clock, shows that coercing every row takes linear work.
func TestManyCoercions(t *testing.T) {
	s := mustCompile(t, listOf(object("unit_price", aNumber, "tags", listOf(aString), "note?", aString)))
	value := "[" + repeat(5000, func(int) string { return `{"data":{"unitPrice":"$1,000.5","tags":"a","note":null}}` }) + "]"
	if got, _ := s.Coerce([]byte(value)); string(got) != "["+repeat(5000, func(int) string { return `{"unit_price":1000.5,"tags":["a"]}` })+"]" {
		t.Errorf("got %.100s", got)
	}
}
