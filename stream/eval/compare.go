package eval

import (
	"math/big"
	"strconv"

	"github.com/streamproxy/streamproxy/internal/ordered"
)

// differences lists the places at which got is not what was wanted. Members that
// want does not name are not compared, and an absent member equals null.
func differences(want, got *ordered.Value, path string) []string {
	if got == nil {
		got = &ordered.Value{Kind: ordered.Null, Text: "null"}
	}
	if want.Kind != got.Kind || want.Kind == ordered.Array && len(want.Items) != len(got.Items) ||
		want.Text != got.Text && (want.Kind != ordered.Number || !sameNumber(want.Text, got.Text)) {
		return []string{path}
	}
	var wrong []string
	for i, item := range want.Items {
		token := strconv.Itoa(i)
		if want.Kind == ordered.Object {
			token = want.Keys[i]
		}
		wrong = append(wrong, differences(item, got.At(token), ordered.Join(path, token))...)
	}
	return wrong
}

// sameNumber reports whether two literals, such as 1.50 and 15e-1, are one number.
func sameNumber(a, b string) bool {
	precision := uint(64 + 4*max(len(a), len(b))) // enough bits for every digit
	x, _, errX := big.ParseFloat(a, 10, precision, big.ToNearestEven)
	y, _, errY := big.ParseFloat(b, 10, precision, big.ToNearestEven)
	return errX == nil && errY == nil && x.Cmp(y) == 0
}
