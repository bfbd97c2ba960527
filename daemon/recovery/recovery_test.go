//go:build unix

package recovery

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/internal/git/gittest"
	"github.com/agentteam/agentteam/session/remote"
)

type place struct {
	gittest.Dir
	t      *testing.T
	keeper *Keeper
}

func keep(t *testing.T, d gittest.Dir) place { return place{d, t, NewKeeper(t.TempDir())} }

func (p place) store() *Store {
	p.t.Helper()
	s, err := p.keeper.Open(p.t.Context(), folder.New(folder.Share{Dir: p.Path, Writable: true}))
	p.Must(err)
	return s
}

func (p place) save() string {
	p.t.Helper()
	point, err := p.store().Save(p.t.Context(), "")
	p.Must(err)
	return point.ID
}

func (p place) restore(in endpoint.RestoreInput, steps ...string) endpoint.RestoreOutput {
	p.t.Helper()
	before := p.contents()
	preview, err := p.store().Restore(p.t.Context(), in, true)
	p.Must(err)
	p.wantContents(before)
	out, err := p.store().Restore(p.t.Context(), in, false)
	p.Must(err)
	var got []string
	for _, step := range out.Steps {
		got = append(got, string(step.Action)+" "+step.Path)
	}
	if !slices.Equal(preview.Steps, out.Steps) || steps != nil && !slices.Equal(got, steps) {
		p.t.Errorf("steps are %q, want %q; the preview had %q", got, steps, preview.Steps)
	}
	return out
}

func (p place) wantRefusal(in endpoint.RestoreInput, code remote.Code) {
	p.t.Helper()
	before := p.contents()
	if _, err := p.store().Restore(p.t.Context(), in, false); remote.CodeOf(folder.Explain(err)) != code {
		p.t.Errorf("%+v: got %v, want %s", in, err, code)
	}
	p.wantContents(before)
}

// contents has each path's mode and bytes.
func (p place) contents() map[string]string {
	all := map[string]string{}
	p.Must(filepath.Walk(p.Path, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if name := strings.TrimPrefix(path, p.Path); info.Mode().IsRegular() {
			content = p.Read(name)
		}
		all[strings.TrimPrefix(path, p.Path)] = fmt.Sprintf("%v %.4000s", info.Mode(), content)
		return nil
	}))
	return all
}

func (p place) wantContents(want map[string]string) {
	p.t.Helper()
	if got := p.contents(); !maps.Equal(got, want) {
		p.t.Fatalf("the folder has\n%q, want\n%q", got, want)
	}
}

// scramble makes random changes. Few names make files, links and directories collide.
func scramble(t *rapid.T, root *os.Root) {
	names := rapid.SampledFrom([]string{"a", "a.b", "a0", "-x y\n", "é"})
	for range rapid.IntRange(0, 14).Draw(t, "changes") {
		name := filepath.Join(rapid.SliceOfN(names, 1, 3).Draw(t, "path")...)
		kind := rapid.IntRange(0, 6).Draw(t, "kind")
		if kind < 5 {
			_, _ = root.RemoveAll(name), root.MkdirAll(filepath.Dir(name), 0o755)
		}
		// A step that the tree does not allow is just left out.
		switch kind {
		case 0, 1:
			_ = root.WriteFile(name, append(rapid.SliceOf(rapid.Byte()).Draw(t, "content"), "\r\n$Id$\n"...), 0o644)
		case 2:
			_ = root.Symlink(rapid.SampledFrom([]string{"a", "../..", "/nowhere"}).Draw(t, "target"), name)
		case 3:
			_ = root.Mkdir(name, 0o755)
		case 5, 6:
			mode := rapid.SampledFrom([]fs.FileMode{0o400, 0o600, 0o664, 0o755, 0o750 | fs.ModeSetgid}).Draw(t, "mode")
			if info, err := root.Stat(name); err == nil && info.IsDir() {
				mode |= 0o500
			}
			_ = root.Chmod(name, mode)
		}
	}
}

func TestAnyTreeSavedChangedAndRestoredComesBackExactAndSoDoesTheUndo(t *testing.T) {
	property := rapid.Custom(func(rt *rapid.T) bool {
		p := keep(t, gittest.New(t))
		root, err := os.OpenRoot(p.Path)
		p.Must(err)
		defer root.Close()
		p.Write(".gitattributes", "* text eol=lf ident\n")
		empty := p.save()
		scramble(rt, root)
		saved, point := p.contents(), p.save()
		scramble(rt, root)
		changed, later := p.contents(), p.save()
		finished, err := p.restoreWith(point, rapid.IntRange(0, 12).Draw(rt, "killed at"), runtime.Goexit)
		if p.Must(err); finished {
			p.wantContents(saved)
			p.restore(endpoint.RestoreInput{Point: later})
		}
		p.keeper.Settle(slog.New(slog.DiscardHandler))
		p.wantContents(changed)
		out := p.restore(endpoint.RestoreInput{Point: point})
		p.wantContents(saved)
		if out.Before != "" {
			p.restore(endpoint.RestoreInput{Point: out.Before, Until: out.After})
		}
		p.wantContents(changed)
		p.restore(endpoint.RestoreInput{Point: empty}) // Read-only directories would stop the cleanup.
		return true
	})
	for seed := range 15 {
		property.Example(seed)
	}
}

func TestARewindAfterLaterChangesPutsBackOnlyThatTurnAndCanBeUndone(t *testing.T) {
	p := keep(t, gittest.Repository(t, "turn", "0", "shared", "0", "theirs", "0", "dir/deleted", "0"))
	before := p.save()
	p.Write("turn", "1", "shared", "1", "made/a", "1")
	p.Remove("dir/deleted")
	turn := endpoint.RestoreInput{Point: before, Until: p.save()}
	p.Write("shared", "2", "theirs", "2", "made/b", "2")
	p.Remove("dir")
	p.Commit("pulled")
	later := p.contents()

	p.wantRefusal(turn, endpoint.CodeHeadMoved)
	turn.AcceptMovedHead = true
	out := p.restore(turn, "conflict shared", "create dir", "create dir/deleted", "remove made/a", "overwrite turn")
	if got := p.Read("turn") + p.Read("shared") + p.Read("theirs") + p.Read("made/b"); got != "0222" {
		t.Errorf("the files hold %s", got)
	}
	p.restore(endpoint.RestoreInput{Point: out.Before, Until: out.After})
	p.wantContents(later)
	turn.Force, turn.Paths = true, []string{"./shared"}
	p.restore(turn, "overwrite shared")
}

func TestARestoreNeverTouchesWhatNoPointHolds(t *testing.T) {
	p := keep(t, gittest.New(t))
	p.Write(".gitignore", ".env\nbuild/\n", ".env", "old secret", "was-file", "1", "now-ignored", "1", "lib/a", "1", "video", "")
	p.Must(os.Truncate(p.Join("video"), maxFileSize+1))
	point := p.save()
	p.Remove("was-file", "video")
	p.Write(".gitignore", "*.log\nnow-ignored\n", "was-file/x.log", "2", "now-ignored", "2", "lib/a", "2", "new/y.log", "2", "new/z", "2", "state/key", "2", "video", "small")
	p.In("lib").Git("init", "--quiet")
	p.Must(folder.Hide(p.Join("state")))
	p.Must(syscall.Mkfifo(p.Join("fifo"), 0o600))
	p.restore(endpoint.RestoreInput{Point: point, Force: true},
		"protected lib", "protected lib/a", "protected now-ignored", "protected was-file", "overwrite .gitignore", "remove new/z")
	if p.Read(".env") != "old secret" || p.Read("new/y.log") != "2" || p.Read("state/key") != "2" {
		t.Errorf("the folder has %q", p.contents())
	}
}

func TestATrackedFileIsSavedThoughARuleIgnoresIt(t *testing.T) {
	p := keep(t, gittest.Repository(t, "build/deep/tracked", "1"))
	p.Write(".gitignore", "build/\n", "build/deep/untracked", "1")
	point := p.save()
	p.Remove("build")
	p.restore(endpoint.RestoreInput{Point: point}, "create build", "create build/deep", "create build/deep/tracked")
}

func TestBadRestoresAreRefusedAndChangeNothing(t *testing.T) {
	p := keep(t, gittest.Repository(t, "a", "1"))
	p.wantRefusal(endpoint.RestoreInput{Point: Latest}, endpoint.CodeUnknownPoint)
	first := p.save()
	p.Write("a", "2")
	second := p.save()
	p.wantRefusal(endpoint.RestoreInput{Point: "--all"}, endpoint.CodeUnknownPoint)
	p.wantRefusal(endpoint.RestoreInput{}, endpoint.CodeUnknownPoint)
	p.wantRefusal(endpoint.RestoreInput{Point: second, Until: first}, remote.CodeBadRequest)
	p.wantRefusal(endpoint.RestoreInput{Point: first, Paths: []string{"a", "../b"}}, endpoint.CodeInvalidPath)
	p.wantRefusal(endpoint.RestoreInput{Point: first, Paths: []string{"a", ".git/config"}}, endpoint.CodeNotFound)
	p.restore(endpoint.RestoreInput{Point: " " + strings.ToUpper(first[:6])}, "overwrite a")
}

// fuse is a request whose link is cut when it has been looked at so many times.
type fuse struct {
	context.Context
	cut  context.CancelFunc
	left atomic.Int64
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		f.cut()
	}
	return f.Context.Err()
}

func cutAt(t *testing.T, step int) context.Context {
	f := &fuse{}
	f.Context, f.cut = context.WithCancel(t.Context())
	f.left.Store(int64(step))
	return f
}

func TestWithTheLinkCutAtEachStepAMutationRunsOnceOrNotAtAll(t *testing.T) {
	p := keep(t, gittest.New(t))
	p.Write("a", "1", "dir/b", "1")
	saved, point := p.contents(), p.save()
	p.Remove("dir")
	p.Write("a", "2", "dir", "2", "new/c", "2")
	changed, step := p.contents(), 0
	for ; ; step++ {
		_, err := p.store().Save(cutAt(t, step), "")
		if points, _ := p.store().Points(t.Context()); (len(points) == 2) != (err == nil) {
			t.Fatalf("cut at step %d, saving gave %v and there are %d points", step, err, len(points))
		} else if err == nil {
			break
		}
	}
	for step = 0; ; step++ {
		if _, err := p.store().Restore(cutAt(t, step), endpoint.RestoreInput{Point: point}, false); err == nil {
			break
		}
		p.wantContents(changed)
	}
	p.wantContents(saved)
	if step < 10 {
		t.Errorf("the restore had only %d steps", step)
	}
}

func TestOnAFullDiskTheFolderStaysAsItWas(t *testing.T) {
	p := keep(t, gittest.New(t))
	if exec.Command("mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", p.Path).Run() != nil {
		t.Skip("it needs the right to mount a small disk")
	}
	t.Cleanup(func() { _ = exec.Command("umount", "--lazy", p.Path).Run() })
	p.Write("a", "1", "large", strings.Repeat("1", 150<<10))
	point := p.save()
	p.Write("a", "2", "large", strings.Repeat("2", 150<<10))
	p.wantRefusal(endpoint.RestoreInput{Point: point}, endpoint.CodeDiskFull)
}

func TestAnEditThatKeepsSizeAndTimeIsSaved(t *testing.T) {
	p := keep(t, gittest.New(t))
	for _, content := range []string{"1", "2"} {
		p.Write("a", content)
		p.Must(os.Chtimes(p.Join("a"), time.Time{}, time.Unix(1e9, 0)))
		p.save()
	}
	p.Remove("a")
	if p.restore(endpoint.RestoreInput{Point: Latest}); p.Read("a") != "2" {
		t.Errorf("got %q", p.Read("a"))
	}
}

func TestOldPointsArePrunedAndTheRestStayWhole(t *testing.T) {
	p := keep(t, gittest.New(t))
	var ids []string
	for i := range maxPacks - 1 {
		p.Write("a", fmt.Sprint(i))
		ids = append(ids, p.save())
	}
	s := p.store()
	oldest, err := s.Find(t.Context(), ids[0])
	p.Must(err)
	s.prune(t.Context(), time.Now().Add(keptFor+time.Hour))
	if points, _ := s.Points(t.Context()); len(points) != keptAlways || points[0].ID != ids[len(ids)-1] {
		t.Fatalf("%d points are left", len(points))
	}
	p.Must(os.Chtimes(s.dir+"/HEAD", time.Time{}, time.Unix(1e9, 0)))
	p.save()
	if _, err := s.manifest(t.Context(), oldest.revision); err == nil {
		t.Error("a pruned point still takes space")
	}
	p.restore(endpoint.RestoreInput{Point: ids[len(ids)-keptAlways]}, "overwrite a")
	if _, err := s.git.Output(t.Context(), nil, "fsck", "--strict"); err != nil {
		t.Error(err)
	}
}

func FuzzParsers(f *testing.F) {
	f.Add("100644 blob a1\ta b\x00040000 tree b2\tdir\x00", "600 a b\x00- dir/x\x00")
	f.Add(`0123456789abcdef {"created":"2026-01-02T03:04:05Z"}`, "")
	f.Fuzz(func(t *testing.T, listing, notes string) {
		_, _ = parsePoints(listing)
		m, _ := parseManifest([]byte(listing), []byte(notes))
		for name, e := range m.entries {
			if m.blind(name); !strings.Contains(listing, "\t"+name+"\x00") || e.permissions&^permissionBits != 0 {
				t.Errorf("%q is %+v", name, e)
			}
		}
	})
}
