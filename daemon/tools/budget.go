package tools

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// Budget bounds one result, in bytes.
	Budget = 16 << 10
	// footerRoom is kept free for the line that has the cursor.
	footerRoom = 128
	// maxHeld bounds the long results that a lease holds, in bytes. The latest stays
	// whatever its size.
	maxHeld = 4 << 20
)

// rests holds results that were cut. Going on reads from here and never runs the tool
// again, so it repeats no change and sees no shifted list.
type rests struct {
	mu   sync.Mutex
	held []rest // oldest first
	size int
}

type rest struct{ id, text string }

var more = Define("more", "Continue a result that was cut.", Reads, func(_ context.Context, call *Call, in struct {
	Cursor string `json:"cursor"`
}) (string, error) {
	return call.rests.resume(strings.TrimSpace(in.Cursor))
})

// fit returns text, or as much of it as the budget allows.
func (r *rests) fit(text string) string {
	if len(text) <= Budget {
		return text
	}
	long := rest{strings.ToLower(rand.Text()[:8]), text}
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.size += len(text); r.size > maxHeld && len(r.held) > 0; r.held = slices.Delete(r.held, 0, 1) {
		r.size -= len(r.held[0].text)
	}
	r.held = append(r.held, long)
	return long.from(0)
}

func (r *rests) resume(cursor string) (string, error) {
	id, number, _ := strings.Cut(cursor, ".")
	offset, err := strconv.Atoi(number)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, long := range r.held {
		if err == nil && long.id == id && offset >= 0 && offset < len(long.text) && utf8.RuneStart(long.text[offset]) {
			return long.from(offset), nil
		}
	}
	return "", errors.New("that cursor is wrong or too old: if the call that gave it changed nothing, make it again")
}

// from cuts at the end of a line if one is near, and never inside a character.
func (r rest) from(offset int) string {
	text := r.text[offset:]
	if len(text) <= Budget {
		return text
	}
	end := Budget - footerRoom
	if line := strings.LastIndexByte(text[:end], '\n'); line > end/2 {
		end = line + 1
	}
	for end > 1 && !utf8.RuneStart(text[end]) {
		end--
	}
	return fmt.Sprintf("%s\n[%d more bytes: call more with cursor %s.%d]", text[:end], len(text)-end, r.id, offset+end)
}
