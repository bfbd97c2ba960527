//go:build unix

package release_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/agentteam/agentteam/internal/release"
	"github.com/agentteam/agentteam/internal/release/releasetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// installed makes an installation of 1.9.0.
func installed(t *testing.T) string {
	dir := t.TempDir()
	for name, text := range releasetest.Files("1.9.0") {
		name = filepath.Join(dir, name)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o700)))
	}
	return dir
}

// contents leaves out the two files that an update keeps for itself.
func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && entry.Name() != "lock" && entry.Name() != "last-index" {
			text, _ := os.ReadFile(filepath.Join(dir, name))
			files[name] = string(text)
		}
		return err
	}))
	return files
}

func update(t *testing.T, site release.Site, dir string) error {
	installation, err := release.Open(filepath.Join(dir, "agentteam"))
	if err != nil {
		return err
	}
	defer installation.Close()
	version, err := installation.Newest(t.Context(), site, "1.9.0")
	if err != nil {
		return err
	}
	archive, err := site.Archive(t.Context(), version)
	if err != nil {
		return err
	}
	staged, err := installation.Stage(t.Context(), site, version, archive, io.Discard)
	if err != nil {
		return err
	}
	return staged.Install()
}

func TestUpdateInstallsTheNewestAndSparesItsNeighbours(t *testing.T) {
	for _, format := range []string{"tar.gz", "zip"} {
		site, dir := releasetest.New(t), installed(t)
		site.Format = format
		want := releasetest.Files("1.10.0")
		want["agentteam-manual/README.md"] = "new"
		site.Publish("1.10.0", want)
		site.Publish("1.9.1", releasetest.Files("1.9.1"))
		want["notes"] = "mine"
		leftover := filepath.Join(dir, ".agentteam-update", "scratch", "cut")
		must(t, errors.Join(os.WriteFile(filepath.Join(dir, "notes"), []byte("mine"), 0o600), os.MkdirAll(leftover, 0o700), os.WriteFile(leftover+"/archive", nil, 0o600)))
		must(t, update(t, site.Site, dir))
		if got := contents(t, dir); !maps.Equal(got, want) {
			t.Errorf("%s gives %q", format, got)
		}
	}
}

// A fault is something wrong with a site that has 1.8.0 and 2.0.0.
type fault struct {
	name               string
	spoil              func(*testing.T, *releasetest.Site)
	update, installing string
}

func with(name, text string) map[string]string {
	files := releasetest.Files("2.0.0")
	files[name] = text
	return files
}

// faults without a message for installing are in what the installer does not read.
var faults = []fault{
	{"an edited manifest", func(_ *testing.T, s *releasetest.Site) {
		s.Write("2.0.0/manifest.json", s.Read("2.0.0/manifest.json")+" ")
	}, "not signed with", "not signed with"},
	{"an empty signature", func(_ *testing.T, s *releasetest.Site) { s.Write("2.0.0/manifest.json.sig", "") }, "not signed with", "not signed with"},
	{"another publisher's release", func(t *testing.T, s *releasetest.Site) {
		other := releasetest.New(t)
		other.Publish("2.0.0", with("extra", ""))
		s.Copy(other, "2.0.0/manifest.json", "2.0.0/manifest.json")
		s.Write(s.ArchivePath("2.0.0"), other.Read(s.ArchivePath("2.0.0")))
	}, "not signed with", "not signed with"},
	{"an older version's manifest", func(_ *testing.T, s *releasetest.Site) {
		s.Copy(s, "1.8.0/manifest.json", "2.0.0/manifest.json")
	}, "manifest of version 1.8.0", "lists no archive"},
	{"the index as a manifest", func(_ *testing.T, s *releasetest.Site) {
		s.Copy(s, "index.json", "2.0.0/manifest.json")
	}, "its format is", "lists no archive"},
	{"no archive for this system", func(t *testing.T, s *releasetest.Site) {
		must(t, os.Rename(filepath.Join(s.Dir, s.ArchivePath("2.0.0")), filepath.Join(s.Dir, "2.0.0/agentteam_2.0.0_windows_arm64.zip")))
		s.Sign("2.0.0")
	}, "has no archive for", "lists no archive"},
	{"a changed archive", func(_ *testing.T, s *releasetest.Site) {
		s.Write(s.ArchivePath("2.0.0"), "x"+s.Read(s.ArchivePath("2.0.0"))[1:])
	}, "digest", "digest"},
	{"a longer archive", func(_ *testing.T, s *releasetest.Site) {
		s.Write(s.ArchivePath("2.0.0"), s.Read(s.ArchivePath("2.0.0"))+"x")
	}, "has more than", "digest"},
	{"a download that is cut", func(_ *testing.T, s *releasetest.Site) {
		s.Instead.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "half")
		})))
	}, "cannot download", "cannot download"},
	{"a program that does not start", func(_ *testing.T, s *releasetest.Site) {
		s.Publish("2.0.0", with("agentteam", "#!/bin/sh\nexit 1"))
	}, "does not run", "does not run"},
	{"a program of another version", func(_ *testing.T, s *releasetest.Site) { s.Publish("2.0.0", releasetest.Files("1.8.0")) }, "version 1.8.0", ""},
	{"a name that leads out", func(_ *testing.T, s *releasetest.Site) { s.Publish("2.0.0", with("../out", "")) }, "not a plain file", ""},
	{"another publisher's index", func(t *testing.T, s *releasetest.Site) {
		other := releasetest.New(t)
		other.Publish("2.0.0", nil)
		s.Copy(other, "index.json", "index.json")
	}, "not signed with", ""},
	{"only an older version", func(t *testing.T, s *releasetest.Site) {
		must(t, os.RemoveAll(filepath.Join(s.Dir, "2.0.0")))
		s.Sign("1.8.0")
	}, "refusing to downgrade", ""},
}

func twoReleases(t *testing.T) *releasetest.Site {
	site := releasetest.New(t)
	site.Publish("1.8.0", releasetest.Files("1.8.0"))
	site.Publish("2.0.0", releasetest.Files("2.0.0"))
	return site
}

func wantRefusal(t *testing.T, site release.Site, dir, message string) {
	t.Helper()
	before := contents(t, dir)
	if err := update(t, site, dir); err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("got %v, want %q", err, message)
	}
	if after := contents(t, dir); !maps.Equal(before, after) {
		t.Errorf("the installation changed to %q", after)
	}
}

func TestUpdateRefusesAndChangesNothing(t *testing.T) {
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			site := twoReleases(t)
			f.spoil(t, site)
			wantRefusal(t, site.Site, installed(t), f.update)
		})
	}
}

func TestAWithdrawnReleaseCannotBeReplayed(t *testing.T) {
	site, dir := twoReleases(t), installed(t)
	site.Copy(site, "index.json", "saved")
	must(t, os.Rename(filepath.Join(site.Dir, "2.0.0"), filepath.Join(t.TempDir(), "withdrawn")))
	site.Publish("1.9.1", releasetest.Files("1.9.1"))
	must(t, update(t, site.Site, dir))
	site.Copy(site, "saved", "index.json")
	wantRefusal(t, site.Site, dir, "already seen")
}

func TestAFailedInstallPutsBackWhatItReplaced(t *testing.T) {
	site, dir := releasetest.New(t), installed(t)
	site.Publish("2.0.0", with("added", "new"))
	// The program goes last, so the other files are in place when this stops it.
	must(t, errors.Join(os.Remove(filepath.Join(dir, "agentteam")), os.Mkdir(filepath.Join(dir, "agentteam"), 0o700)))
	wantRefusal(t, site.Site, dir, "the old version stays")
}

func TestAStrictUmaskLocksNobodyOutOfAnUpdate(t *testing.T) {
	site, dir := releasetest.New(t), installed(t)
	site.Publish("2.0.0", with("added/runtime/program", "new"))
	defer syscall.Umask(syscall.Umask(0o077))
	must(t, update(t, site.Site, dir))
	for _, name := range []string{"added", "added/runtime", "added/runtime/program"} {
		info, err := os.Stat(filepath.Join(dir, name))
		if must(t, err); info.Mode()&0o044 != 0o044 {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
	}
}

func TestOneUpdateRunsAtATime(t *testing.T) {
	site, dir := twoReleases(t), installed(t)
	first, err := release.Open(filepath.Join(dir, "agentteam"))
	must(t, err)
	wantRefusal(t, site.Site, dir, "another update")
	must(t, errors.Join(first.Close(), update(t, site.Site, dir)))
}

type silent struct{}

func (silent) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestASilentSiteIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := release.Site{Address: "http://127.0.0.1", Client: &http.Client{Transport: silent{}}}
		wantRefusal(t, site, installed(t), "nothing came for 1m0s")
	})
}

func TestTheManifestListsOnlyWhatWasBuilt(t *testing.T) {
	site := releasetest.New(t)
	for _, name := range []string{
		"1.0.0/agentteam_1.0.0_linux_arm64.deb", "1.0.0/agentteam_1.0.0_windows_amd64.zip", "0.9.0/agentteam_0.9.0_linux_arm64.deb",
		"desktop/agentteam-desktop_1.0.0_darwin_x64.dmg", "desktop/agentteam-desktop_1.0.0_darwin_x64.zip",
		"desktop/agentteam-desktop_1.0.0_windows_arm64.exe", "desktop/agentteam-desktop_1.0.0_windows_arm64.exe.blockmap",
	} {
		site.Write(name, "abc")
	}
	site.Sign("1.0.0")
	var manifest release.Manifest
	must(t, json.Unmarshal([]byte(site.Read("1.0.0/manifest.json")), &manifest))
	var got []string
	for _, p := range manifest.Packages {
		got = append(got, fmt.Sprint(p.Kind, " ", p.OS, "/", p.Arch, " ", p.Size, " ", p.SHA256[:8]))
	}
	want := []string{"deb linux/arm64 3 ba7816bf", "archive windows/amd64 3 ba7816bf", "dmg darwin/amd64 3 ba7816bf", "nsis windows/arm64 3 ba7816bf"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestPlainHTTPIsForLoopbackOnly(t *testing.T) {
	for address, good := range map[string]bool{
		"https://site.invalid/releases/": true, "http://127.0.0.1:8000": true, "http://[::1]/a": true,
		"http://site.invalid": false, "http://127.0.0.1.invalid": false, "site.invalid": false, "https://me:secret@site.invalid": false, "": false,
	} {
		if err := release.CheckAddress(address); (err == nil) != good {
			t.Errorf("%q gives %v", address, err)
		}
	}
}
