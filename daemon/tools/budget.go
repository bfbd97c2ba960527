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
	// Budget bounds one result, in bytes. Codex would cut the middle out of a much
	// longer one.
	Budget = 8 << 10
	// footerRoom is kept free for the line that has the cursor.
	footerRoom = 128
	// A lease holds maxRests rests, of maxHeld bytes together. The latest stays whatever
	// its size.
	maxRests = 64
	maxHeld  = 4 << 20
)

// rests holds what comes after the results that were cut. Going on reads from here and
// never runs the tool again, so it cannot repeat a change.
type rests struct {
	mu   sync.Mutex
	held []rest // oldest first
	size int
	// person is whose rights they were read with.
	person string
}

// keepFor drops what was read for someone else, since people take turns in a channel.
func (r *rests) keepFor(person string) *rests {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.person != person {
		r.held, r.size, r.person = nil, 0, person
	}
	return r
}

// rest is a long result, or else the next page of a list.
type rest struct {
	id, text string
	next     func(context.Context, *Call) (string, error)
}

type moreInput struct {
	Cursor string `json:"cursor"`
}

var more = Define("more", "Continue a result that ended in a cursor.", Reads, func(ctx context.Context, call *Call, in moreInput) (string, error) {
	id, number, _ := strings.Cut(strings.TrimSpace(in.Cursor), ".")
	held := call.rests.find(id)
	if held.next != nil {
		return held.next(ctx, call)
	}
	offset, err := strconv.Atoi(number)
	if err != nil || offset < 0 || offset >= len(held.text) || !utf8.RuneStart(held.text[offset]) {
		return "", errors.New("that cursor is wrong or too old: if the call that gave it changed nothing, make that call again")
	}
	return held.from(offset), nil
})

// fit returns text, or as much of it as the budget allows.
func (r *rests) fit(text string) string {
	if text = strings.ToValidUTF8(text, "\uFFFD"); len(text) <= Budget {
		return text
	}
	return r.hold(rest{text: text}).from(0)
}

// later returns the last line of a page.
func (r *rests) later(next func(context.Context, *Call) (string, error)) string {
	return "[for older ones, call more with cursor " + r.hold(rest{next: next}).id + "]"
}

func (r *rests) hold(latest rest) rest {
	latest.id = strings.ToLower(rand.Text()[:8])
	r.mu.Lock()
	defer r.mu.Unlock()
	r.size += len(latest.text)
	for len(r.held) >= maxRests || len(r.held) > 0 && r.size > maxHeld {
		r.size -= len(r.held[0].text)
		r.held = slices.Delete(r.held, 0, 1)
	}
	r.held = append(r.held, latest)
	return latest
}

func (r *rests) find(id string) rest {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.held, func(held rest) bool { return held.id == id }); i >= 0 {
		return r.held[i]
	}
	return rest{}
}

// from cuts at the end of a line if one is near, and never inside a character.
func (r rest) from(offset int) string {
	text := r.text[offset:]
	if len(text) <= Budget {
		return text
	}
	end := Budget - footerRoom
	if newline := strings.LastIndexByte(text[:end], '\n'); newline > end/2 {
		end = newline + 1
	}
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return fmt.Sprintf("%s\n[for %d bytes more, call more with cursor %s.%d]", text[:end], len(text)-end, r.id, offset+end)
}
