package batch

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

// savedAs returns a text in each of the ways in which programs save it.
func savedAs(text string) map[string]io.Reader {
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	return map[string]io.Reader{
		"clean":         strings.NewReader(text),
		"bytewise CRLF": iotest.OneByteReader(strings.NewReader(windows)),
		"BOM and CRLF":  strings.NewReader("\uFEFF" + windows),
		"CR":            strings.NewReader(strings.ReplaceAll(text, "\n", "\r")),
		"UTF-16LE":      strings.NewReader(little),
		"UTF-16BE":      strings.NewReader(big),
	}
}

func TestTableForms(t *testing.T) {
	task := Columns{Required: []string{"text"}, Optional: []string{"first_name", "home.city"}}
	const quote = `a cell begins with a quote but does not end with it; put the whole cell in quotes, and write each " inside as ""`
	for name, c := range map[string]struct{ text, want string }{
		"commas":          {"id,text\n007,\"é, \"\"b\"\"\"\n", `2:{"id":"007","text":"é, \"b\""}`},
		"semicolons":      {"id;text\n1,5;a, b", `2:{"id":"1,5","text":"a, b"}`},
		"tabs":            {"id\ttext\n\ta, b; c\n", `2:{"id":"","text":"a, b; c"}`},
		"sep line":        {"sep=|\nid|text\n1|a,b", `3:{"id":"1","text":"a,b"}`},
		"typed by hand":   {"id, text\n1, \"a, b\"", `2:{"id":"1","text":"a, b"}`},
		"one column":      {"text\na, b; c\n\"d,\ne\"\ntext", `2:{"text":"a, b; c"} | 3:{"text":"d,\ne"} | 5:{"text":"text"}`},
		"quoted header":   {"\"text\"\n\"a\"", `2:{"text":"a"}`},
		"lines in a cell": {"text,id\n\"a\n\n{b}\",1\nc,2", `2:{"text":"a\n\n{b}","id":"1"} | 5:{"text":"c","id":"2"}`},
		"empty rows":      {"\n,\nid,text\n\n,\n \n1,a\n,\n", `7:{"id":"1","text":"a"}`},
		"in a fence":      {"```csv\ntext,id\na,1\n```\n", `3:{"text":"a","id":"1"}`},
		"a fenced column": {"```\ntext\na\n```", `3:{"text":"a"}`},
		"title":           {"Tickets, March;\nBy: Ada;2031\n\nid;text\n1;a", `5:{"id":"1","text":"a"}`},
		"title with name": {"Text,\nFirst Name,text\nAda,a", `3:{"first_name":"Ada","text":"a"}`},
		"spelling":        {" TEXT ,First-Name,Home.City,No.\na,b,c,d", `2:{"text":"a","first_name":"b","home":{"city":"c"},"No.":"d"}`},
		"unnamed columns": {"\ttext\t\n0\ta\t", `2:{"text":"a"}`},
		"joined files":    {"id,text\n1,a\nid,text\n2,b", `2:{"id":"1","text":"a"} | 4:{"id":"2","text":"b"}`},
		"only a header":   {"id,text\n", ""},
		"short row":       {"id,text\n1", `2:{"id":"1"}`},
		"last separators": {"id,text\n1,a,\n2,b,", `2:{"id":"1","text":"a"} | 3:{"id":"2","text":"b"}`},
		"inches":          {"id,text\n1,a 5\" nail\n2,b", `2:{"id":"1","text":"a 5\" nail"} | 3:{"id":"2","text":"b"}`},
		"unquoted TSV":    {"id\ttext\n1\t\"No\" he said", `2:{"id":"1","text":"\"No\" he said"}`},
		"damaged JSON":    {"oops\n{\"a\":[1,\"text\",2]}", `1!not JSON: invalid character 'o' looking for beginning of value | 2:{"a":[1,"text",2]}`},

		"stray separator": {"text,id\na, b,\nc,1", `2!the row has 3 cells and the header 2; put quotes around a cell that holds the separator | 3:{"text":"c","id":"1"}`},
		"stray quote":     {"id,text\n1,\"No\" he said\n2,b", "2!" + quote + ` | 3:{"id":"2","text":"b"}`},
		"open quote":      {"id,text\n1,\"a\n2,b\n3,c", "2!" + quote + "; the rest of the file was not read"},
	} {
		for form, r := range savedAs(c.text) {
			if got := describeRows(t, task.Read(r)); got != c.want {
				t.Errorf("%s, %s:\n got %s\nwant %s", name, form, got, c.want)
			}
		}
	}
}

func TestTableRefusals(t *testing.T) {
	task := Columns{Required: []string{"text"}}
	for _, c := range []struct {
		columns    Columns
		text, want string
	}{
		{task, "PK\x03\x04\x14\x00\xff", ".xlsx"},
		{task, "\xd0\xcf\x11\xe0\xa1\xb1", ".xlsx"},
		{task, "t\x00e\x00x\x00t\x00\n\x00", "UTF-16 without a byte order mark"},
		{task, "text\na\x00", "NUL"},
		{task, "text\na\ncaf\xe9\n", "3!the text is not UTF-8"},
		{task, "id,txet\n1,a", `no header that names the inputs ["text"]; line 1 has ["id" "txet"]`},
		{task, "text,Text\na,b", `columns 1 ("text") and 2 ("Text") both give the input "text"`},
		{task, "Text\nid,text\n1,a", "line 1 or line 2 could be the header"},
		{task, "id,type,body\n1,text,Hello\n2,image,Cat", "line 1 or line 2 could be the header"},
		{task, "id,type,body\n1,image,\"A\ncat\"\n2,text,Hello\n3,text,Bye", "line 1 or line 4 could be the header"},
		{task, "id,type,body\n1,image,\n2,text,Hello", "line 1 or line 3 could be the header"},
		{task, "text,a;text\n1,2;3", `could be separated by ',' or by ';'`},
		{task, "text\n\"" + strings.Repeat("x", maxRow), "longer than 32 MiB"},
		{Columns{}, "a,b;c\n1,2;3", `could be separated by ',' or by ';'`},
		{Columns{}, "Tickets\nid,text\n1,a", "could be a title or the header"},
		{Columns{}, "oops", "not JSON"},
	} {
		got := describeRows(t, c.columns.Read(strings.NewReader(c.text)))
		if !strings.Contains(got, c.want) || strings.Contains(got, "{") || !strings.HasSuffix(got, ErrUnread.Error()) {
			t.Errorf("%.40q: got %.200s", c.text, got)
		}
	}
}

func TestCellsFollowTheSchema(t *testing.T) {
	task := Columns{
		Schema: []byte(`{"properties":{"zip":{"type":"string"},"n":{"type":"integer"},"x":{"type":["number","null"]},"ok":{"type":"boolean"},
			"day":{"type":"string","format":"date"},"diet":{"enum":["vegan"]},"tags":{"type":"array"},"home":{"$ref":"#/$defs/home"}},
			"$defs":{"home":{"properties":{"floor":{"type":"integer"}}}}}`),
		Expected: []byte(`{"type":"object","properties":{"n":{"type":"integer"},"name":{"type":"string"}},"required":["name"]}`),
	}
	for text, want := range map[string]string{
		"zip;n;other\n0123;12;12":                      `{"zip":"0123","n":12,"other":"12"}`,
		"zip;n;x;diet\n1;;;":                           `{"zip":"1","x":null}`,
		"x;ok;day;diet\n1.234,5;TRUE;25.12.2031;Vegan": `{"x":1234.5,"ok":true,"day":"2031-12-25","diet":"vegan"}`,
		"x,n\n1.234,12345678901234567890":              `{"x":1.234,"n":12345678901234567890}`,
		"tags;Home.Floor\n[1, 2]; 3 ":                  `{"tags":[1,2],"home":{"floor":3}}`,
		"zip,Expected.N,expected.name\n1,2,":           `{"zip":"1","expected":{"n":2}}`,
		"zip;expected\n1;{\"n\":2}":                    `{"zip":"1","expected":{"n":2}}`,

		"zip,expected.name,expected.a,expected.b\n1,2,3,c": `{"zip":"1","expected":{"name":"2","a":3,"b":"c"}}`,

		"x;n\n1.234;1":           `column "x" has "1.234", whose point could group thousands`,
		"x;n\n1,234;1":           `column "x" has "1,234", which has no one reading as a number`,
		"tags;n\nBath, York;1":   `column "tags" has "Bath, York", which has no one reading as a list`,
		"zip,expected.n\n1,many": `column "expected.n" has "many"`,
	} {
		if got := describeRows(t, task.Read(strings.NewReader(text))); !strings.HasPrefix(got[min(2, len(got)):], want) {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestWhatIsWrittenAsCSVIsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "汉", ",", ";", "\t", `"`, "\n", " ", "{", "1"}
	for range 500 {
		var text strings.Builder
		writer := csv.NewWriter(&text)
		writer.Comma, writer.UseCRLF = []rune(",;\t")[random.IntN(3)], random.IntN(2) == 0
		rows := [][]string{{"id", "text"}}
		for range 1 + random.IntN(4) {
			row := []string{"", "x"}
			for range random.IntN(12) {
				i := random.IntN(2)
				row[i] = pieces[random.IntN(len(pieces))] + row[i]
			}
			rows = append(rows, row)
		}
		_ = writer.WriteAll(rows)
		for in := range (Columns{Required: []string{"text"}}).Read(strings.NewReader(text.String())) {
			var got struct{ ID, Text string }
			if rows = rows[1:]; json.Unmarshal(in.Value, &got) != nil || got.ID != rows[0][0] || got.Text != rows[0][1] {
				t.Fatalf("%q: row %d is %s, %v", text.String(), in.Row, in.Value, in.Err)
			}
		}
		if len(rows) != 1 {
			t.Fatalf("%q: rows were lost", text.String())
		}
	}
}
