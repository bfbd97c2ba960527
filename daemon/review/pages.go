package review

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A list of changes is kept for its later pages, so that reading all of them costs one
// comparison. An idle daemon holds none.
const (
	listsKept   = 4
	listKeptFor = 30 * time.Second
)

var lists = struct {
	sync.Mutex
	// items are under a random token and what was compared. They are never changed.
	items map[string][]item
}{items: map[string][]item{}}

// cursor stays good without its list: the folder is then compared again.
type cursor struct{ token, after string }

func (c cursor) String() string {
	return base64.RawURLEncoding.EncodeToString([]byte(c.token + "/" + c.after))
}

func parseCursor(text string) (c cursor, ok bool) {
	plain, err := base64.RawURLEncoding.DecodeString(text)
	c.token, c.after, ok = strings.Cut(string(plain), "/")
	return c, text == "" || ok && err == nil
}

func (r *Review) listKey(token string) string {
	to := ""
	if r.to != nil {
		to = r.to.ID
	}
	return fmt.Sprintf("%q", []string{token, strconv.FormatBool(r.store.Folder.Guest()), r.store.Folder.Dir, r.path, r.base.Kind, r.base.Name, r.base.Commit, to})
}

// recall returns the list that was kept under token, or a new one and no token.
func (r *Review) recall(ctx context.Context, token string) ([]item, string, error) {
	lists.Lock()
	items, kept := lists.items[r.listKey(token)]
	lists.Unlock()
	if kept {
		return items, token, nil
	}
	items, err := r.changes(ctx)
	return items, "", err
}

func (r *Review) keep(items []item) (token string) {
	token = rand.Text()[:12]
	key := r.listKey(token)
	lists.Lock()
	defer lists.Unlock()
	for other := range lists.items {
		if len(lists.items) >= listsKept {
			delete(lists.items, other)
		}
	}
	lists.items[key] = items
	time.AfterFunc(listKeptFor, func() {
		lists.Lock()
		defer lists.Unlock()
		delete(lists.items, key)
	})
	return token
}
