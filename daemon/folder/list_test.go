//go:build unix

package folder

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"pgregory.net/rapid"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

// crowded makes a folder of count names, which it returns in order.
func crowded(t testing.TB, count int, padding string) (*Folder, []string) {
	f := shared(t, map[string]string{"../original": ""})
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("%06d%s", i, padding)
		must(t, os.Link(filepath.Join(f.Dir, "../original"), filepath.Join(f.Dir, names[i])))
	}
	return f, names
}

func TestEntriesHaveKindSizeAndTime(t *testing.T) {
	f := shared(t, map[string]string{"a": "12345", "b/c": "", "c": "->../outside", "../outside": "123"})
	must(t, syscall.Mkfifo(filepath.Join(f.Dir, "d"), 0o600))
	page, err := f.List(t.Context(), "", "", 4)
	must(t, err)
	want := []endpoint.Entry{{Name: "a", Kind: "file", Size: 5}, {Name: "b", Kind: "directory"}, {Name: "c", Kind: "symlink"}, {Name: "d", Kind: "other"}}
	for i := range want {
		info, err := os.Lstat(filepath.Join(f.Dir, want[i].Name))
		must(t, err)
		want[i].Modified = info.ModTime().UnixMilli()
	}
	if !slices.Equal(page.Entries, want) || page.Next != "" {
		t.Errorf("got %+v, want %+v and no next page", page, want)
	}
}

func TestBadCursorAndLimitAreRefused(t *testing.T) {
	f := shared(t, nil)
	for cursor, limit := range map[string]int{"not base64!": 0, "": -1, "YQ": endpoint.MaxPageSize + 1} {
		_, err := f.List(t.Context(), "", cursor, limit)
		wantCode(t, f, cursor, err, remote.CodeBadRequest)
	}
}

func TestPagesGiveEachNameOnceWithinAnyMemoryBudget(t *testing.T) {
	f, names := crowded(t, 2*scanBatch+1, "")
	rapid.Check(t, func(t *rapid.T) {
		budget := rapid.IntRange(20_000, 400_000).Draw(t, "budget")
		cache := newIndexCache(budget)
		defer cache.forget(indexKey{f.served, ""})
		place, err := f.Resolve("")
		if err != nil {
			t.Fatal(err)
		}
		defer place.Close()
		// Two people page through, from different places.
		next := []int{rapid.IntRange(0, len(names)).Draw(t, "first"), rapid.IntRange(0, len(names)).Draw(t, "second")}
		for _, who := range rapid.SliceOfN(rapid.IntRange(0, 1), 1, 5).Draw(t, "turns") {
			after := ""
			if next[who] > 0 {
				after = names[next[who]-1]
			}
			got, more, err := cache.namesAfter(t.Context(), indexKey{f.served, ""}, place.directory, after)
			rest := names[next[who]:]
			if err != nil || len(got) > len(rest) || !slices.Equal(got, rest[:len(got)]) || more && len(got) == 0 || !more && len(got) < len(rest) {
				t.Fatalf("after %q: %d of %d names, more %v, %v", after, len(got), len(rest), more, err)
			}
			if len(cache.kept) != 1 || cache.kept[0].bytes > budget {
				t.Fatalf("%d indexes, the first of %d bytes", len(cache.kept), cache.kept[0].bytes)
			}
			next[who] += rapid.IntRange(0, len(got)).Draw(t, "taken")
		}
	})
}

func TestPageRunsOnPastTheEndOfAnIndex(t *testing.T) {
	defer func(usual *indexCache) { indexes = usual }(indexes)
	indexes = newIndexCache(40_000)
	f, names := crowded(t, 2*scanBatch, "")
	if got := listAll(t, f, "", 0); !slices.Equal(got, names) {
		t.Errorf("listed %d of %d names", len(got), len(names))
	}
}

func TestLaterPagesUseTheFirstScanAndANewListingIsFresh(t *testing.T) {
	f, names := crowded(t, 2*scanBatch, "")
	settle(t, f, "")
	first, err := f.List(t.Context(), "", "", 0)
	must(t, err)
	put(t, f, "new", "")
	must(t, os.Remove(filepath.Join(f.Dir, names[1000])))

	rest, err := f.List(t.Context(), "", first.Next, endpoint.MaxPageSize)
	must(t, err)
	if got := rest.Entries; len(got) != len(names)-1001 || got[0].Name != names[1001] {
		t.Errorf("the second page has %d entries from %s: it was scanned again, or shows a deleted file", len(got), got[0].Name)
	}
	if got := listAll(t, f, "", 0); !slices.Equal(got, append(slices.Delete(names, 1000, 1001), "new")) {
		t.Errorf("a new listing has %d names up to %s", len(got), got[len(got)-1])
	}
}

func TestPageOfLongNamesFitsAFrame(t *testing.T) {
	f, names := crowded(t, 4500, strings.Repeat("n", 249))
	page, err := f.List(t.Context(), "", "", endpoint.MaxPageSize)
	must(t, err)
	encoded, err := cbor.Marshal(page)
	must(t, err)
	if len(encoded) >= 1<<20 || !slices.Equal(listAll(t, f, "", endpoint.MaxPageSize), names) {
		t.Errorf("a page takes %d bytes, or names were lost", len(encoded))
	}
}
