package httpapi

import (
	"encoding/base64"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/session/remote"
)

// codingMark starts what compression adds to an ETag. Base64 never holds it.
const codingMark = "."

// etagOf encodes a validator, which is the daemon's and may be any bytes.
func etagOf(validator string) string {
	return `"` + base64.RawURLEncoding.EncodeToString([]byte(validator)) + `"`
}

// entityTag is an ETag that a client sent back.
type entityTag struct {
	text      string
	validator string
	weak      bool
}

// entityTags reads a list, and skips what this server cannot have made.
func entityTags(lines []string) (tags []entityTag) {
	for _, line := range lines {
		for text := range strings.SplitSeq(line, ",") {
			text = strings.TrimSpace(text)
			quoted, weak := strings.CutPrefix(text, "W/")
			encoded, _, _ := strings.Cut(strings.Trim(quoted, `"`), codingMark)
			if validator, err := base64.RawURLEncoding.Strict().DecodeString(encoded); err == nil && len(validator) > 0 {
				tags = append(tags, entityTag{text, string(validator), weak})
			}
		}
	}
	return tags
}

// selectionOf turns a request's range and conditions into one question for the
// machine, so that an unchanged file costs a round trip and no bytes.
func selectionOf(r *http.Request) (selection remote.Selection, ranged bool) {
	selection.HeadOnly = r.Method == http.MethodHead || r.Header.Get("If-None-Match") == "*"
	for _, tag := range entityTags(r.Header["If-None-Match"]) {
		selection.Unless = append(selection.Unless, tag.validator)
	}
	offset, length, ok := parseRange(r.Header.Get("Range"))
	if !ok || selection.HeadOnly {
		return selection, false
	}
	if condition := r.Header["If-Range"]; len(condition) > 0 {
		// A date or a weak tag does not prove the bytes the same, and the offsets in
		// a compressed answer are not the file's. Those get the whole file.
		tags := entityTags(condition)
		if len(tags) != 1 || tags[0].text != etagOf(tags[0].validator) {
			return selection, false
		}
		selection.Validator = tags[0].validator
	}
	selection.Offset, selection.Length = offset, length
	return selection, true
}

// parseRange reads a single byte range. RFC 9110 lets a server ignore any other.
func parseRange(header string) (offset, length int64, ok bool) {
	unit, spec, _ := strings.Cut(header, "=")
	from, to, ok := strings.Cut(strings.TrimSpace(spec), "-")
	if !ok || !strings.EqualFold(unit, "bytes") {
		return 0, 0, false
	}
	first, hasFirst := parsePosition(from)
	last, hasLast := parsePosition(to)
	switch {
	case from == "" && hasLast && last == 0:
		return beyondAnyFile, 0, true
	case from == "" && hasLast:
		return -last, 0, true
	case hasFirst && to == "":
		return first, 0, true
	case hasFirst && hasLast && first <= last:
		return first, last - first + 1, true
	}
	return 0, 0, false
}

// beyondAnyFile caps positions, so that no sum of two overflows.
const beyondAnyFile = math.MaxInt64 / 4

func parsePosition(digits string) (int64, bool) {
	if digits == "" || strings.Trim(digits, "0123456789") != "" {
		return 0, false
	}
	n, _ := strconv.ParseInt(digits, 10, 64) // too large a number gives the largest
	return min(n, beyondAnyFile), true
}

// failsIfMatch reports whether the client asked for other versions than this.
func failsIfMatch(r *http.Request, validator string) bool {
	condition := r.Header["If-Match"]
	for _, tag := range entityTags(condition) {
		if !tag.weak && tag.validator == validator {
			return false
		}
	}
	return len(condition) > 0 && condition[0] != "*"
}

// heldETag is the tag under which the client holds this version, compressed or not.
func heldETag(r *http.Request, validator string) string {
	for _, tag := range entityTags(r.Header["If-None-Match"]) {
		if tag.validator == validator {
			return tag.text
		}
	}
	return etagOf(validator)
}
