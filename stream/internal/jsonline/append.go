package jsonline

import (
	"os"
	"slices"
)

// Append adds a line to a file that was opened with O_RDWR and O_APPEND. Nobody else may
// write meanwhile: see [Lock].
//
// A write that fails, as on a full disk, is taken back. If a crash has left half a line
// all the same, the new one begins after a line end of its own.
func Append(file *os.File, line []byte) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	size, last := info.Size(), []byte{'\n'}
	if size > 0 {
		if _, err := file.ReadAt(last, size-1); err != nil {
			return err
		}
	}
	var lead []byte
	if last[0] != '\n' {
		lead = []byte{'\n'}
	}
	if _, err = file.Write(slices.Concat(lead, line, []byte{'\n'})); err != nil {
		_ = file.Truncate(size) // if this fails too, the next line mends it
	}
	return err
}
