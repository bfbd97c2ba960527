//go:build unix

package search

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/internal/git/gittest"
	"github.com/agentteam/agentteam/session/remote"
)

type query = endpoint.SearchInput

func find(t *testing.T, d gittest.Dir, in query) string {
	t.Helper()
	out, err := Find(t.Context(), folder.New(folder.Share{Dir: d.Path}), in)
	if err != nil {
		return string(remote.CodeOf(err))
	}
	var found []string
	for _, match := range out.Matches {
		found = append(found, fmt.Sprint(match.Path, ":", match.Line))
	}
	return strings.Join(found, " ") + out.Stopped
}

func TestQueries(t *testing.T) {
	d := gittest.New(t)
	d.Write("a.txt", "one\nNeedle.\nneedles\n", "needle/b", "x", "needle/c/Ünï", "ÜBER\n",
		"crlf", "\xef\xbb\xbfstart\r\nend\r\n", "utf16", "\xff\xfex\x00\n\x00e\x00n\x00d\x00", "binary", "needle\x00",
		"home/"+endpoint.PrivateMarker, "", "home/needle", "needle", "needle-home/"+endpoint.PrivateMarker, "")
	d.Must(syscall.Mkfifo(d.Join("fifo"), 0o600))
	d.Must(os.Symlink("a.txt", d.Join("link")))
	for in, want := range map[query]string{
		{Query: "needle", Names: true, Contents: true}:            "needle:0 a.txt:2 a.txt:3",
		{Query: "needle", Names: true, Contents: true, Limit: 2}:  "needle:0 a.txt:2limit",
		{Query: "needle", Contents: true, Limit: 2}:               "a.txt:2 a.txt:3",
		{Query: "Needle", Names: true, Contents: true}:            "a.txt:2",
		{Query: "needle.", Contents: true}:                        "a.txt:2",
		{Query: `needle\S$`, Contents: true, Regexp: true}:        "a.txt:2 a.txt:3",
		{Query: "^(start|end)$", Contents: true, Regexp: true}:    "crlf:1 crlf:2 utf16:2",
		{Query: "ü", Path: "needle", Names: true, Contents: true}: "needle/c/Ünï:0 needle/c/Ünï:1",
		{Query: "le/b", Names: true}:                              "needle/b:0",
		{Query: "(", Regexp: true}:                                "BAD_REQUEST",
		{Query: ""}:                                               "BAD_REQUEST",
		{Query: "x", Limit: endpoint.MaxMatches + 1}:              "BAD_REQUEST",
		{Query: "x", Path: "home"}:                                "NOT_FOUND",
		{Query: "x", Path: "a.txt"}:                               "NOT_A_DIRECTORY",
	} {
		if got := find(t, d, in); got != want {
			t.Errorf("%+v gave %q, want %q", in, got, want)
		}
	}
}

func TestIgnoreRulesHoldInRepositoriesAndOutside(t *testing.T) {
	d := gittest.New(t)
	for _, name := range []string{"plain", "repo", "repo/nested"} {
		d.In(name).Write(".gitignore", "*.log\nbuild/\n", "a", "hit", "b.log", "hit", "build/c", "hit")
	}
	d.In("repo").Git("init", "--quiet")
	d.In("repo").Git("add", "--force", "b.log")
	d.In("repo/nested").Git("init", "--quiet")
	d.Write("repo/.git/x", "hit")
	for in, want := range map[query]string{
		{}:                             "plain/a:1 repo/a:1 repo/b.log:1 repo/nested/a:1",
		{Path: "repo/build"}:           "repo/build/c:1",
		{Path: "plain", Ignored: true}: "plain/a:1 plain/b.log:1 plain/build/c:1",
	} {
		if in.Query, in.Contents = "hit", true; find(t, d, in) != want {
			t.Errorf("%+v gave %q, want %q", in, find(t, d, in), want)
		}
	}
	t.Setenv("PATH", "")
	if got := find(t, d, query{Query: "hit", Contents: true, Path: "plain"}); !strings.Contains(got, "b.log") {
		t.Errorf("without git: %q", got)
	}
}

func linesOf(t *testing.T, p *pattern, text string) (numbers []int, texts []string) {
	s := scanners.Get().(*scanner)
	defer scanners.Put(s)
	err := s.scan(t.Context(), p, strings.NewReader(text), func(line int, text string) bool {
		numbers, texts = append(numbers, line), append(texts, text)
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
	return numbers, texts
}

func TestMatchIsFoundOnceAcrossChunksAndInALongLine(t *testing.T) {
	p, _ := compile("needle", false)
	for before := chunkSize - 8; before <= chunkSize+1; before++ {
		text := strings.Repeat("x", before) + "needle\n" + strings.Repeat("\n", before) + "needle" + strings.Repeat("é", chunkSize) + "needle"
		numbers, texts := linesOf(t, p, text)
		if !slices.Equal(numbers, []int{1, before + 2}) || !strings.HasSuffix(texts[0], "xneedle") || len(texts[0]) > 2*shownBytes {
			t.Errorf("after %d bytes: lines %v, %.300q", before, numbers, texts)
		}
	}
}

// The needles are only a shortcut, so they must never change an answer.
func FuzzNeedlesLoseNoLine(f *testing.F) {
	f.Add("ab|c+d", "AB\nx\nccD\r\n@[`{")
	f.Add("(?i)Éa*b(c)?", "éb\nÉAB")
	f.Add("xyz|", "XYZXYZXYZ\n\n\xc1\xff")
	f.Fuzz(func(t *testing.T, expression, text string) {
		if got, want := lower(make([]byte, len(text)), []byte(text)), []byte(text); len(got) != len(want) || !bytes.Equal(bytes.ToLower(got), bytes.ToLower(want)) || bytes.ContainsAny(got, "AMZ") {
			t.Errorf("lowered to %q", got)
		}
		p, err := compile(expression, true)
		if err != nil {
			return
		}
		got, _ := linesOf(t, p, text)
		if want, _ := linesOf(t, &pattern{exact: p.exact}, text); !slices.Equal(got, want) && !strings.ContainsAny(text, "\u212a\u017f") {
			t.Errorf("found lines %v, want %v", got, want)
		}
	})
}
