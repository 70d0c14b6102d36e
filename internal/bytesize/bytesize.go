// Package bytesize reads sizes as flags and configuration files give them.
package bytesize

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

var units = map[string]int{"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30}

// Parse reads a positive number of bytes, with or without a unit.
func Parse(text string) (int, error) {
	name := strings.TrimLeft(text, "0123456789")
	n, err := strconv.Atoi(strings.TrimSuffix(text, name))
	unit := units[strings.ToLower(strings.TrimSpace(name))]
	if err != nil || n < 1 || unit == 0 || n > math.MaxInt/unit {
		return 0, fmt.Errorf("expected a size such as 65536, 64KiB or 16MiB, not %q", text)
	}
	return n * unit, nil
}
