package bind

import (
	"encoding/json"
	"testing"
)

func TestPlainInteger(t *testing.T) {
	for number, want := range map[string]string{
		"1.0": "1", "-1.50E+1": "-15", "1e3": "1000", "0.05e2": "5", "1200e-2": "12", "100": "100", "-0.0": "0", "0e-999999999999": "0",
		"9007199254740993.0": "9007199254740993", "1.5": "1.5", "10e-2": "10e-2", "1e99": "1e99", "1e999999999999": "1e999999999999",
	} {
		if got := plainInteger(number); got != want {
			t.Errorf("%s became %s, want %s", number, got, want)
		}
	}
}

func TestUnmarshalRespellsOnlyIntegers(t *testing.T) {
	got, err := Unmarshal[struct {
		N     map[string]*uint
		Price *json.Number
		Raw   []json.RawMessage
	}]([]byte(`{"n":{"a":2.0},"price":10.00,"raw":[{"x":1.0}]}`))
	if err != nil || *got.N["a"] != 2 || *got.Price != "10.00" || string(got.Raw[0]) != `{"x":1.0}` {
		t.Errorf("got %+v, %v", got, err)
	}
}
