package skill

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
)

const clean = "---\nname: notes\ndescription: Writes notes.\n---\nBe brief.\n"

func files(manifest string, paths ...string) []api.SkillFile {
	all := []api.SkillFile{{Path: Manifest, Content: []byte(manifest)}}
	for _, path := range paths {
		all = append(all, api.SkillFile{Path: path})
	}
	return all
}

func TestManifestAsPeopleSaveIt(t *testing.T) {
	want, _ := New(files(clean))
	windows := []api.SkillFile{{Path: "skill.MD", Content: []byte("\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"))}}
	if got, err := New(windows); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for text, description := range map[string]string{
		"\n--- \nname:  notes \ndescription: >\n  Writes\n  notes.\n---":                  "Writes notes.",
		"---\nname: notes\ndescription: Use when: notes are due\nlicense: MIT\n---\n":     "Use when: notes are due",
		"---\nname: notes\ndescription: 写笔记\nargument-hint: [a] [b]\n---\n---\nA rule.\n": "写笔记",
	} {
		if got, err := New(files(text)); err != nil || got.Name != "notes" || got.Description != description {
			t.Errorf("%q gave %+v, %v", text, got.SkillRef, err)
		}
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for i, c := range []struct {
		files []api.SkillFile
		want  string
	}{
		{nil, "needs a file named SKILL.md"},
		{files("# Notes"), "must start with front matter"},
		{files("---\nname: notes\n"), "must start with front matter"},
		{files("---\n---\n"), `needs a "name"`},
		{files("\xff\xfe-\x00"), "Save it as UTF-8"},
		{files("---\nname: My Notes\ndescription: x\n---\n"), `It has "My Notes"`},
		{files("---\nname: notes\n---\n"), `needs a "description"`},
		{files("---\nname: notes\ndescription: " + strings.Repeat("x", 1025) + "\n---\n"), "up to 1024"},
		{files("\n---\nname: notes\ndescription: x\nname: again\n---\n"), "line 5"},
		{files(clean, "../out"), "does not lie in"},
		{files(clean, "/etc/x"), "does not lie in"},
		{files(clean, `..\out`), "every system"},
		{files(clean, "C:x"), "every system"},
		{files(clean, "a/nul.txt"), "every system"},
		{files(clean, "a\nb"), "every system"},
		{files(clean, ".claude-plugin/plugin.json"), "hidden"},
		{files(clean, "a/skill.md"), "second skill"},
		{files(clean, "a", "A"), "clashes"},
		{files(clean, "a/b", "a"), "clashes"},
		{files(clean, "a", "a/b"), "clashes"},
		{files(clean + strings.Repeat("x", MaxSize)), "5 MiB"},
	} {
		if _, err := New(c.files); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%d: got %v, want %q", i, err, c.want)
		}
	}
}

func TestRuntimeGetsNoKeyThatGrantsOrRuns(t *testing.T) {
	got, err := ForRuntime([]byte("---\nname: notes\ndescription: x\nallowed-tools: Bash\nhooks: {Stop: []}\ndisable-model-invocation: true\n---\nBody\n"))
	if want := "---\nname: \"notes\"\ndescription: \"x\"\ndisable-model-invocation: true\n---\nBody\n"; string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDirectoryKeepsItsFilesButNoHiddenOneAndNoLink(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "notes")
	want, _ := New(files(clean, "a/b/c.txt", "a/d.txt"))
	if err := Write(dir, want.Files); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, ".env"), []byte("KEY=x"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(dir); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if err := Write(dir, want.Files); !os.IsExist(err) {
		t.Errorf("writing over it: %v", err)
	}
	if err := os.Symlink(t.TempDir(), filepath.Join(dir, "a", "link")); err != nil {
		t.Skip(err)
	}
	if _, err := Read(dir); !strings.Contains(fmt.Sprint(err), `"a/link" is a link`) {
		t.Errorf("got %v", err)
	}
}

// FuzzManifest holds that what a runtime is given says the same as what was checked.
func FuzzManifest(f *testing.F) {
	f.Add(clean)
	f.Add("---\r\nname: a\r\ndescription: b: \"c\" --- <d>\r\n---")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := parseManifest([]byte(text))
		if err != nil {
			return
		}
		given, _ := ForRuntime([]byte(text))
		if again, err := parseManifest(given); err != nil || again.name != m.name || again.description != m.description || again.body != m.body {
			t.Errorf("%q became %q: %v", text, given, err)
		}
		if again, err := parseManifest([]byte(m.text)); err != nil || again != m {
			t.Errorf("%q is not stable: %v", text, err)
		}
	})
}
