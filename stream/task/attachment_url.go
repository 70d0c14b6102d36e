package task

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/streamproxy/streamproxy/stream/upstream"
)

// maxHeader is the most bytes of a data: URL before its comma.
const maxHeader = 512

// readDataURL reads RFC 2397. A parameter "name" is the file's name.
func readDataURL(text string) (file upstream.File, err error) {
	header, data, ok := strings.Cut(text, ",")
	if !ok || len(header) > maxHeader || !strings.HasPrefix(strings.ToLower(header), "data:") {
		return file, errors.New("must be a data: URL, such as data:image/png;base64,…; no other URL is fetched")
	}
	header, isBase64 := strings.CutSuffix(header[len("data:"):], ";base64")
	mediaType, parameters, err := mime.ParseMediaType(cmp.Or(header, "text/plain"))
	if mediaType == "" {
		return file, fmt.Errorf("has a type that cannot be read: %w", err)
	}
	data, err = url.PathUnescape(data)
	if file.Data = []byte(data); err == nil && isBase64 {
		file.Data, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(data, "=\r\n"))
	}
	switch {
	case err != nil:
		return file, fmt.Errorf("is a damaged data: URL: %w", err)
	case len(file.Data) == 0:
		return file, errors.New("is an empty file")
	}
	file.Name, file.MediaType = parameters["name"], realType(mediaType, file.Data)
	return file, nil
}

// realType believes a file's content over its stated type. Browsers go by the file's
// name, and vendors refuse a JPEG that is called a PNG.
func realType(stated string, data []byte) string {
	found, _, _ := strings.Cut(http.DetectContentType(data), ";")
	known := found != "text/plain" && found != "application/octet-stream"
	if slices.Contains(commonTypes, found) || known && slices.Contains(commonTypes, stated) {
		return found
	}
	return stated
}
