package write

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/internal/git/gittest"
)

// inOwnMounts runs the test again in a namespace where it may mount, and reports
// whether this is that run.
func inOwnMounts(t *testing.T) bool {
	const variable = "AGENTTEAM_TEST_MOUNTS"
	if os.Getenv(variable) != "" {
		return true
	}
	again := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), variable+"=1", "GORACE=atexit_sleep_ms=0")
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	switch output, err := again.CombinedOutput(); {
	case again.ProcessState == nil || strings.Contains(string(output), "--- SKIP"):
		t.Skipf("this system lets no test mount: %v %s", err, output)
	case err != nil:
		t.Fatalf("%s", output)
	}
	return false
}

func mount(t *testing.T, source, dir, kind string, flags uintptr) {
	if err := syscall.Mount(source, dir, kind, flags, "size=256k"); err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
}

func smallDisk(t *testing.T) gittest.Dir {
	d := gittest.New(t)
	mount(t, "tmpfs", d.Path, "tmpfs", 0)
	return d
}

func TestFullDiskIsNamedAndChangesNothing(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	part := strings.Repeat("x", 100<<10)
	shared := smallDisk(t)
	for _, r := range []*rig{rigAt(t, smallDisk(t), t.TempDir()), rigAt(t, shared.In("app"), shared.Join("home"))} {
		r.Write("a", "old")
		r.refused("many files", endpoint.CodeDiskFull, func() (endpoint.Change, error) { return r.seed(true, "a", part, "b", part, "c", part) })
		r.refused("a large file", endpoint.CodeDiskFull, func() (endpoint.Change, error) { return r.seed(true, "a", strings.Repeat(part, 11)) })
		if out, err := Validate(r.f, "b", 300<<10); err != nil || out.Refusal == nil || out.Refusal.Code != endpoint.CodeDiskFull {
			t.Errorf("validate gave %+v, %v", out, err)
		}
	}

	r := newRig(t, smallDisk(t).Path, "dir/big", part+part+part)
	r.refused("a delete into a full trash", endpoint.CodeDiskFull, func() (endpoint.Change, error) { return r.Delete(t.Context(), r.f, "dir") })
	r.refused("an overwrite into a full trash", endpoint.CodeDiskFull, func() (endpoint.Change, error) { return r.seed(true, "a", "", "dir/big", "") })

	r = rigAt(t, smallDisk(t), t.TempDir())
	r.Write("all", strings.Repeat("x", 256<<10))
	done, err := r.Delete(t.Context(), r.f, "all")
	r.Must(err)
	r.Write("other", part)
	r.refused("a restore without room", endpoint.CodeDiskFull, func() (endpoint.Change, error) { return r.Restore(t.Context(), r.f, done.Trashed.ID, false) })
}

func TestMountInsideAFolderIsWrittenButNotDeleted(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	r := newRig(t, t.TempDir())
	mount(t, t.TempDir(), r.In("dir/bound").Path, "", syscall.MS_BIND)
	_, err := r.Seed(t.Context(), r.f, endpoint.SeedInput{Path: "dir/bound"}, archive("a", "new"))
	r.Must(err)
	r.refused("a seed over two mounts", endpoint.CodeInvalidPath, func() (endpoint.Change, error) { return r.seed(false, "b", "", "dir/bound/b", "") })
	for _, path := range []string{"dir", "dir/bound"} {
		r.refused(path, endpoint.CodeInvalidPath, func() (endpoint.Change, error) { return r.Delete(t.Context(), r.f, path) })
	}
	done, err := r.Delete(t.Context(), r.f, "dir/bound/a")
	r.Must(err)
	if _, err = r.Restore(t.Context(), r.f, done.Trashed.ID, false); err != nil || r.Read("dir/bound/a") != "new" {
		t.Errorf("the restore gave %v", err)
	}
}
