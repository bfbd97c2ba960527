//go:build unix

package profile

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/quictransport"
)

const sample = `# my laptop
servers:
  - name: work
    url: https://work.example # the office
    pin: sha256//AQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=
    machine: laptop
    key: SECRET
    agents: true
    folders:
      # the product
      - name: app
        path: ~/src/app
        write: true
      # just to read
      - name: notes
        path: /srv/notes # on the big disk
        write: false
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func homeWith(t *testing.T, text string) string {
	home := t.TempDir()
	must(t, os.WriteFile(Path(home), []byte(text), 0o644))
	return home
}

func update(home string, change Change) error {
	edit, err := Prepare(home, change)
	if err != nil {
		return err
	}
	return edit.Save()
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("got %v, want an error with %q and without the key", err, want)
	}
}

func TestProfileIsReadAsPeopleSaveIt(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	must(t, err)
	want := []folder.Share{{Name: "app", Dir: "/home/me/src/app", Writable: true}, {Name: "notes", Dir: "/srv/notes"}}
	for name, text := range map[string]string{
		"clean": sample, "CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "BOM": "\ufeff" + sample, "UTF-16": utf16,
		"stray spaces": strings.ReplaceAll(sample, "\n", "  \n"), "document marker": "---\n" + sample,
	} {
		p, err := Load(homeWith(t, text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if s := p.Servers[0]; s.Key != "SECRET" || s.Pin != (quictransport.Pin{1}) || !reflect.DeepEqual(s.Shares(), want) {
			t.Errorf("%s: got %+v", name, s)
		}
	}
	for _, text := range []string{"", "# nothing yet\n", "servers:\n"} {
		if p, err := Load(homeWith(t, text)); err != nil || len(p.Servers) > 0 {
			t.Errorf("%q gives %+v, %v", text, p, err)
		}
	}
}

func TestMistakeIsReportedWithItsLineAndNothingIsOverwritten(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"agents:", "agnets:", `line 8: unknown key "agnets"`},
		{"write: false", "writable: false", `line 17: unknown key "writable"`},
		{"write: true", "write: maybe", "line 13: this value must be true or false"},
		{"    agents", "\tagents", "line 8"},
		{"agents: true", "key: SECRET", "line 8"},
		{"sha256//AQ", "sha256//", "line 5: the server's pin"},
		{"https://work", "http://work", "line 4: plain http"},
		{"~/src/app", "src/app", "line 12: the path"},
		{"~/src/app", "~", "line 11: a folder needs"},
		{"name: notes", "name: APP", "line 15: two folders"},
		{"name: notes", "name: a/b", `line 15: "a/b" cannot be a name`},
		{"    key: SECRET\n", "", "line 3: a server needs"},
		{"write: false\n", "write: false\n---\nservers: []\n", "line 18: remove"},
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			text := strings.ReplaceAll(strings.Replace(sample, c.from, c.to, 1), "\n", ending)
			home := homeWith(t, text)
			wantError(t, update(home, Change{Unshare: "app"}), c.want)
			if after, _ := os.ReadFile(Path(home)); string(after) != text {
				t.Errorf("%s: the file was changed", c.to)
			}
		}
	}
}

func TestChangeKeepsCommentsAndLeavesOnePrivateFile(t *testing.T) {
	home := homeWith(t, sample)
	must(t, update(home, Change{Unshare: "app"}))
	got, err := os.ReadFile(Path(home))
	must(t, err)
	const app = "      # the product\n      - name: app\n        path: ~/src/app\n        write: true\n"
	if want := strings.Replace(sample, app, "", 1); string(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	info, err := os.Stat(Path(home))
	must(t, err)
	if files, _ := os.ReadDir(home); info.Mode().Perm() != 0o600 || len(files) != 1 {
		t.Errorf("mode %v, files %v", info.Mode(), files)
	}
	must(t, update(home, Change{Unshare: "/srv/notes"}))
	must(t, update(home, Change{Leave: true}))
	wantError(t, update(home, Change{Leave: true}), "joined no server")
}

func TestAnyPathAndNameSurviveSaving(t *testing.T) {
	awkward := rapid.SampledFrom([]string{" ", "#", ":", "\n", "\t", "'", `"`, `\`, "-", "{", "é", "\u0085", "\ufeff", "\x7f", "null", "a", "😀", "\U000e0001"})
	rapid.Check(t, func(t *rapid.T) {
		p := &Profile{Servers: []Server{{Name: "s", URL: "https://s", Pin: quictransport.Pin{1}, Key: "k", Folders: []Folder{{
			Name: rapid.SampledFrom([]string{"a", "2024", "1.10", "007", "0x1f", "1e3", "1_000", "null", "true", "no", "2024-01-02"}).Draw(t, "name"),
			Path: "/" + strings.Join(rapid.SliceOf(awkward).Draw(t, "path"), ""),
		}}}}}
		text, err := encode(p, nil)
		if err != nil {
			t.Fatal(err)
		}
		if back, err := decode(text); err != nil || !reflect.DeepEqual(back, p) {
			t.Fatalf("%s\ncame back as %+v, %v", text, back, err)
		}
	})
}

func TestChangesThatWouldSurpriseAreRefused(t *testing.T) {
	home := homeWith(t, sample)
	wantError(t, update(home, Change{Share: &Folder{Name: "App", Path: "/elsewhere"}}), "is taken by ~/src/app")
	wantError(t, update(home, Change{Unshare: "nothing"}), "is not shared")
	wantError(t, update(home, Change{Server: "play", Leave: true}), "only work")
	wantError(t, update(home, Change{Join: &Server{URL: "https://new.example", Pin: quictransport.Pin{1}, Key: "k"}}), "already joined")

	for pin := range byte(2) {
		must(t, update(home, Change{Join: &Server{URL: "https://play.example:8443", Pin: quictransport.Pin{2, pin}, Key: "k"}}))
	}
	wantError(t, update(home, Change{Share: &Folder{Name: "x", Path: "/x"}}), "--server (work, play.example, play.example-2)")
}

func TestNewFolderRefusesWhatIsTooBroadOrPrivate(t *testing.T) {
	top := t.TempDir()
	home := filepath.Join(top, "me")
	t.Setenv("HOME", home)
	must(t, folder.Hide(filepath.Join(home, ".agentteam")))
	must(t, os.Mkdir(filepath.Join(home, "My App!"), 0o700))
	must(t, os.Symlink(home, filepath.Join(top, "link")))
	for dir, want := range map[string]string{
		"~": "--broad", "/": "--broad", top: "--broad", top + "/link": "--broad", "": "empty",
		"~/.agentteam": "never served", "~/missing": "no directory", "~/.agentteam/.agentteam-private": "not a directory",
	} {
		_, err := NewFolder(dir, "", false, false)
		wantError(t, err, want)
	}
	if f, err := NewFolder("~", "", false, true); err != nil || f.Path != home {
		t.Errorf("with broad: %+v, %v", f, err)
	}
	if f, err := NewFolder("~/My App!/", "", true, false); err != nil || f != (Folder{Name: "My-App", Path: home + "/My App!", Write: true}) {
		t.Errorf("got %+v, %v", f, err)
	}
}

func FuzzDecodeGivesALineOrAProfileThatSurvivesSaving(f *testing.F) {
	f.Add(sample)
	f.Add("servers: [{name: a, url: 'https://a', pin: 1, key: k}] # flow")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := decode([]byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "line ") {
				t.Errorf("no line in %v", err)
			}
			return
		}
		saved, err := encode(p, []byte(text))
		must(t, err)
		if back, err := decode(saved); err != nil || !sameProfile(back, p) {
			t.Errorf("%s\ncame back as %+v, %v", saved, back, err)
		}
	})
}

func TestCommentOnAnyLineSpoilsNoChange(t *testing.T) {
	lines := strings.Split(regexp.MustCompile(`(?m) *#.*$`).ReplaceAllString(sample, ""), "\n")
	for i := range lines {
		for _, comment := range []string{" # mine", "\n# mine", "\n        # mine"} {
			commented := slices.Clone(lines)
			commented[i] += comment
			home := homeWith(t, strings.Join(commented, "\n"))
			must(t, update(home, Change{Share: &Folder{Name: "new", Path: "/new"}}))
			if text, _ := os.ReadFile(Path(home)); !strings.Contains(string(text), "# mine") {
				t.Errorf("%q after line %d was lost:\n%s", comment, i+1, text)
			}
			for _, change := range []Change{{Unshare: "app"}, {Unshare: "notes"}, {Unshare: "new"}, {Leave: true}} {
				must(t, update(home, change))
			}
			_, err := Load(home)
			must(t, err)
		}
	}
}
