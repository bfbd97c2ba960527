package api

import (
	"net/url"
	"strings"
)

// Href percent-encodes a slash-separated path of any bytes, as routes accept it.
func Href(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	return strings.Join(segments, "/")
}
