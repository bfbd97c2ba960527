//go:build unix

package folder

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/session/remote"
)

func TestOddNamesAreListedAndReadAsTheyAre(t *testing.T) {
	names := []string{" lead and trail ", `"quo'te"`, "new\nline", "100%", "%2e%2e", "#hash?", "-rf", "日本語", `back\slash`, "...", "co:lon", "\x1b[31m"}
	if runtime.GOOS == "linux" {
		names = append(names, "latin\xe9", "\xff\xfe")
	}
	files := map[string]string{}
	for _, name := range names {
		files[name+"/"+name] = name
	}
	f := shared(t, files)
	if got := listAll(t, f, "", 1); !slices.Equal(got, slices.Sorted(slices.Values(names))) {
		t.Errorf("listed %q", got)
	}
	for path, want := range files {
		wantContent(t, f, path, want)
	}
}

func TestBytesAreExactAtEverySize(t *testing.T) {
	for _, size := range []int{0, 1, smallFile, smallFile + 1, 1 << 20} {
		want := strings.Repeat("\xef\xbb\xbf\r\n\x00\xff", size)[:size]
		wantContent(t, shared(t, map[string]string{"f": want}), "f", want)
	}
}

func TestFileThatChangesMidReadFailsBeforeItsLastBytes(t *testing.T) {
	const size = 4 * smallFile
	changes := map[string]func(path string) error{
		"rewritten":           func(path string) error { return rewriteKeepingTime(path, strings.Repeat("y", size)) },
		"truncated":           func(path string) error { return os.Truncate(path, 10) },
		"rewritten and grown": func(path string) error { return os.WriteFile(path, []byte(strings.Repeat("y", 2*size)), 0o600) },
		"deleted":             os.Remove,
		"replaced":            func(path string) error { return os.Rename(path+".new", path) },
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		f := shared(t, map[string]string{"f": strings.Repeat("x", size), "f.new": strings.Repeat("z", size)})
		content, err := f.Read(t.Context(), "f")
		must(t, err)
		_, err = io.CopyN(io.Discard, content.Body, size/2)
		must(t, err)
		must(t, changes[name](filepath.Join(f.Dir, "f")))
		// One byte, as at the end of a range that stops short of the file's end.
		n, err := content.Body.Read(make([]byte, 1))
		wantCode(t, f, name, err, remote.CodeChanged)
		if n > 0 {
			t.Errorf("%s: a byte was released", name)
		}
		content.Body.Close()
	}
}

func TestLogThatIsAppendedToIsReadAsItWas(t *testing.T) {
	for _, size := range []int{4 * blockSize, 4*blockSize + 5} {
		want := strings.Repeat("a line\n", size)[:size]
		f := shared(t, map[string]string{"log": want})
		log, err := os.OpenFile(filepath.Join(f.Dir, "log"), os.O_APPEND|os.O_WRONLY, 0)
		must(t, err)
		defer log.Close()
		grow := func(r io.Reader) (got []byte) {
			for part := make([]byte, 50_000); ; {
				n, err := r.Read(part)
				if got = append(got, part[:n]...); err == io.EOF {
					return got
				}
				must(t, err)
				_, err = log.WriteString("more\n")
				must(t, err)
			}
		}
		content, err := f.Read(t.Context(), "log")
		must(t, err)
		defer content.Body.Close()
		if got := grow(content.Body); string(got) != want || content.Size != int64(size) {
			t.Errorf("got %d bytes of %d, want the first %d", len(got), content.Size, size)
		}
		packed, _, err := f.Archive(t.Context(), "")
		must(t, err)
		defer packed.Close()
		if !strings.Contains(string(grow(packed)), want) {
			t.Error("the archive lacks the log")
		}
	}
}

func TestReadResumesInALogThatGrewButNotInOneThatWasRewritten(t *testing.T) {
	was := strings.Repeat("x", 3*blockSize+5)
	f := shared(t, map[string]string{"log": was})
	first, err := f.Read(t.Context(), "log")
	must(t, err)
	first.Body.Close()
	for _, c := range []struct{ now, want string }{{was + "more", was}, {"y" + was, "y" + was}} {
		must(t, os.WriteFile(filepath.Join(f.Dir, "log"), []byte(c.now), 0o600))
		again, err := f.readVersion(t.Context(), "log", first.Validator)
		must(t, err)
		got, err := io.ReadAll(again.Body)
		must(t, err)
		again.Body.Close()
		if string(got) != c.want || (again.Validator == first.Validator) != (c.want == was) {
			t.Errorf("got %d bytes under %s, after %s", len(got), again.Validator, first.Validator)
		}
	}
}

func rewriteKeepingTime(path, content string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		return err
	}
	return os.Chtimes(path, info.ModTime(), info.ModTime())
}

func TestValidatorDiffersWheneverTheBytesDo(t *testing.T) {
	for _, size := range []int{10, 2 * smallFile} {
		f := shared(t, map[string]string{"f": ""})
		validator := func() string {
			content, err := f.Read(t.Context(), "f")
			must(t, err)
			content.Body.Close()
			return content.Validator
		}
		seen := map[string]bool{}
		for _, letter := range "abcde" {
			must(t, rewriteKeepingTime(filepath.Join(f.Dir, "f"), strings.Repeat(string(letter), size)))
			first := validator()
			if seen[first] || validator() != first {
				t.Errorf("size %d, version %c: the validator is old or unsteady", size, letter)
			}
			seen[first] = true
		}
	}
}

func BenchmarkReadSmallFile(b *testing.B) {
	for name, path := range map[string]string{"top": "f", "deep": "a/b/c/f"} {
		b.Run(name, func(b *testing.B) {
			f := shared(b, map[string]string{path: strings.Repeat("x", 4096)})
			settle(b, f, path)
			b.ReportAllocs()
			for b.Loop() {
				_, err := f.Read(b.Context(), path)
				must(b, err)
			}
		})
	}
}
