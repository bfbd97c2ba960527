package search

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/internal/notes/notestest"
)

func indexOf(t *testing.T, pairs ...string) *Index {
	t.Helper()
	x := New(filepath.Join(t.TempDir(), "index.db"), notestest.New(t))
	t.Cleanup(x.Close)
	notestest.Put(t, x.repository, pairs...)
	return x
}

// best fails unless the first hit is at want, which is PATH:LINE or "" for none.
func best(t *testing.T, x *Index, query, want string) api.NoteHits {
	t.Helper()
	found, err := x.Search(t.Context(), query, 0)
	got := ""
	if len(found.Hits) > 0 {
		got = fmt.Sprintf("%s:%d", found.Hits[0].Path, found.Hits[0].Line)
	}
	if err != nil || got != want {
		t.Errorf("%q: got %+v, %v; want %q", query, found, err, want)
	}
	return found
}

func TestWhatASearchFinds(t *testing.T) {
	x := indexOf(t,
		"ops.md", "\ufeff# Deploy\r\n\r\nUse staging.\r\n\r\n```sh\r\n# no heading\r\n```\r\nRollback\r\n--------\r\nCall client.getUserName with max_retries.\r\n",
		"cjk.md", "# 笔记\n数据库连接池很慢\n東京のサーバー\nПривет, МИР\n서울에서 만나요\n",
		"utf16.md", "\xff\xfew\x00i\x00d\x00e\x00",
		"diagram.png", "\x89PNG\x00secret",
		"long.md", "x\n"+strings.Repeat("lorem ipsum ", 2000)+"needle and the rest\nlast",
		"near.md", "NEAR or not, a: b",
	)
	for query, want := range map[string]string{
		"STAGING": "ops.md:3", "getUserName": "ops.md:10", "get_user_name": "ops.md:10", "UserName": "ops.md:10", "client.getUserName()": "ops.md:10",
		"maxRetries": "ops.md:10", "retries": "ops.md:10", "连接池": "cjk.md:2", "池": "cjk.md:2", "ｻｰﾊﾞｰ": "cjk.md:3", "京東": "", "мир": "cjk.md:4", "서울": "cjk.md:5",
		"wide": "utf16.md:1", "diagram": "diagram.png:0", "secret": "", "last": "long.md:3", `NEAR("a" OR b*) NOT ^a:`: "near.md:1", `"unclosed`: "",
	} {
		if best(t, x, query, want).Loose {
			t.Errorf("%q is found only loosely", query)
		}
	}
	for query, heading := range map[string]string{"heading": "Deploy", "call": "Deploy > Rollback"} {
		if found, _ := x.Search(t.Context(), query, 0); len(found.Hits) != 1 || found.Hits[0].Heading != heading {
			t.Errorf("%q: got %+v", query, found)
		}
	}
	if hits := best(t, x, "needle", "long.md:2").Hits; !strings.Contains(hits[0].Snippet, "needle") || len(hits[0].Snippet) > 2*snippetSize {
		t.Errorf("the snippet is %q", hits[0].Snippet)
	}
	if !best(t, x, "how to stag rollback retri", "ops.md:8").Loose {
		t.Error("a loose match is not marked")
	}
	for _, query := range []string{`"*" -`, strings.Repeat("a ", maxQuery)} {
		if _, err := x.Search(t.Context(), query, 0); err == nil || !strings.Contains(err.Error(), "query") {
			t.Errorf("%.20q: got %v", query, err)
		}
	}
}

func TestTheBestOfManyMatchesComesFirst(t *testing.T) {
	x := indexOf(t, "a.md", "# Cache\nIt is cold.", "b.md", "The quota, the quota and the quota.", "c.md", "parse_url is ours")
	notestest.Put(t, x.repository, "z.md", strings.Repeat("# Section\nA cache, a quota, and a url to parse.\n", 200))
	best(t, x, "cache", "a.md:1")
	best(t, x, "quota", "b.md:1")
	best(t, x, "parseURL", "c.md:1")
}

func TestAPhraseAndARareWordOutrankCommonWords(t *testing.T) {
	x := indexOf(t, "a.md", "Ask who is\non call tonight.", "b.md", "The pager: a pager, my pager.")
	notestest.Put(t, x.repository, "y.md", strings.Repeat("# Section\nThe call, the call is who on the call, the end.\n", 600),
		"z.md", strings.Repeat("# Section\nA pager and the end, the end, the end, the end.\n", 50))
	best(t, x, "who is on call", "a.md:1")
	best(t, x, "pager the", "b.md:1")
}

func TestALooseSearchCountsWordsThatAreCommon(t *testing.T) {
	x := indexOf(t, "a.md", "rotate signing keys")
	for _, word := range []string{"rotate", "signing", "keys", "filler"} {
		notestest.Put(t, x.repository, word+"s/x.md", strings.Repeat("# Section\n"+word+"\n", 600))
	}
	best(t, x, "rotate signing keys howto", "a.md:1")
}

func TestTheHitsAreThoseOfJudgingEveryMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	vocabulary := strings.Fields("the of cache parse url lock parse_url parseURL 连接池 连接 net.Dial dial quota retry é x y z")
	often := rand.NewZipf(random, 1.1, 2, uint64(len(vocabulary)-1))
	words := func(most int) string {
		some := make([]string, 1+random.IntN(most))
		for i := range some {
			some[i] = vocabulary[often.Uint64()]
		}
		return strings.Join(some, " ")
	}
	var text strings.Builder
	for range 200 {
		fmt.Fprintf(&text, "# %s\n%s\n%s\n", words(2), words(30), strings.Repeat(".", random.IntN(900)))
	}
	x := indexOf(t, "cache/lock.md", text.String())
	for range 40 {
		typed := words(3)
		q, _ := parse(typed)
		found, err := x.Search(t.Context(), typed, 5)
		ids, _ := x.matching(q.match(), every)
		all := ranking{Index: x, judge: newJudge(q), limit: len(ids), judged: map[int64]bool{}}
		if err = errors.Join(err, x.weigh(q), all.take(ids...)); err != nil || len(found.Hits) != min(5, len(ids)) {
			t.Fatalf("%q: got %d hits of %d, %v", typed, len(found.Hits), len(ids), err)
		}
		for i, hit := range found.Hits {
			if hit.Score != all.hits[i].Score {
				t.Errorf("%q: hit %d scores %v, and there is one of %v", typed, i, hit.Score, all.hits[i].Score)
			}
		}
	}
}

func TestOnlyWhatChangedIsIndexedAgain(t *testing.T) {
	x := indexOf(t, "a.md", "apple", "b.md", "banana", "c.md", "cherry")
	best(t, x, "apple", "a.md:1")
	notestest.Put(t, x.repository, "c.md", "damson", "a.md", "")
	if found := best(t, x, "damson", "c.md:1"); found.Indexed != 1 {
		t.Errorf("indexed %d notes", found.Indexed)
	}
	best(t, x, "apple", "")
	best(t, x, "cherry", "")
	x.release()
	if found := best(t, x, "banana", "b.md:1"); found.Indexed != 0 {
		t.Errorf("indexed %d notes after opening", found.Indexed)
	}
}

func TestAnIndexIsRebuilt(t *testing.T) {
	x := indexOf(t, "a.md", "apple")
	best(t, x, "apple", "a.md:1")
	whole, err := os.ReadFile(x.path)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string][]byte{
		"deleted": nil, "emptied": {}, "cut": whole[:len(whole)/2], "no database": []byte("junk"),
		"overwritten": append(whole[:8192:8192], bytes.Repeat([]byte{0xa5}, len(whole))...),
	} {
		if runtime.GOOS == "windows" {
			x.release()
		}
		if err = os.WriteFile(x.path, content, 0o600); content == nil {
			err = os.Remove(x.path)
		}
		if found := best(t, x, "apple", "a.md:1"); err != nil || found.Indexed != 1 {
			t.Errorf("%s: indexed %d notes, %v", name, found.Indexed, err)
		}
	}
}

func FuzzChunksAreTheText(f *testing.F) {
	for _, seed := range []string{"", "# a\nb\n===\n", "---\nx\n---\n```\n#", strings.Repeat("東", 4000) + "\nx"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text, joined := strings.ToValidUTF8(text, "?"), ""
		for _, c := range chunksOf(text) {
			if c.line != strings.Count(joined, "\n")+1 || len(c.text) > 2*hardChunk {
				t.Fatalf("a chunk of %d bytes is at line %d", len(c.text), c.line)
			}
			joined += c.text
		}
		if joined != text {
			t.Fatalf("got %q", joined)
		}
	})
}
