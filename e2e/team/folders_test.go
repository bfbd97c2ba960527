//go:build unix

package team

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/profile"
)

func at(path string) client.Location {
	return client.Location{Machine: "laptop", Folder: "app", Path: path}
}

func (s *site) guest(name string, access api.Access) person {
	guest := s.member(name)
	must(s.host.OpenFolder(s.ctx, "laptop", "App", name, access))
	return guest
}

// withSecrets has "hush" in the name or the content of all that guests are kept from,
// and in nothing else. It returns a point from before most of the changes.
func withSecrets(t *testing.T) (s *site, point string) {
	s = start(t, ".gitignore", "*.log\n!keep.log\nbuild/\n", "a.txt", "plain\n", ".env", "hush\n", "hush.pem", "moved\nas\nit\nis\n", "src/b.txt", "plain\n")
	s.app.Write("src/late.txt", "hush\n")
	point = must(s.host.SavePoint(s.ctx, at(""), "hush")).ID
	s.app.Write(".env", "hush hush\n")
	s.app.Git("commit", "-qm", "hush", ".env")
	s.app.Write("a.txt", "plain, committed\n")
	s.app.Git("commit", "-qm", "plain", "a.txt")
	s.app.Git("mv", "hush.pem", "moved.txt")
	s.app.Write("a.txt", "plain, changed\n", ".env", "hush again\n", "hush.log", "hush\n", "keep.log", "plain\n", "build/out.txt", "hush\n",
		"src/.gitignore", "late.txt\n", "src/HUSH.Key.", "hush\n", "src/.ssh/config", "hush\n", ".git/info/exclude", "local.txt\n", "local.txt", "hush\n")
	nested := s.app.In("nested")
	nested.Git("init", "-q")
	nested.Write(".git/info/exclude", "mine.txt\n", "mine.txt", "hush\n")
	check(os.Symlink(".env", s.app.Join("link")))
	check(os.Symlink("../build", s.app.Join("src/out")))
	return s, point
}

func TestNoViewShowsAGuestWhatIsHidden(t *testing.T) {
	s, point := withSecrets(t)
	guest := s.guest("guest", api.AccessRead)
	for route, plain := range map[string]string{
		"/tree": "keep.log", "/tree/src": "b.txt", "/archive": "plain, changed", "/archive/src": "plain",
		"/search?q=h&ignored=true": "plain, changed", "/points": point,
		"/review/files": "moved.txt", "/review/diff": "+plain, changed", "/review/diff?path=moved.txt": "+moved",
		"/review/diff?point=" + point: "+plain, changed", "/review/summary?base=HEAD~2": `"plain"`,
	} {
		_, owners := s.call(s.host, http.MethodGet, appRoute+route, "")
		status, guests := s.call(guest, http.MethodGet, appRoute+route, "")
		if hushed := func(text string) bool { return strings.Contains(strings.ToLower(text), "hush") }; !hushed(owners) || hushed(guests) || status != http.StatusOK || !strings.Contains(guests, plain) {
			t.Errorf("%s gave the owner %.500q\nand the guest %d %.2000q", route, owners, status, guests)
		}
	}
	_, missing := s.call(guest, http.MethodGet, appRoute+"/files/nothing", "")
	for _, route := range []string{
		"/files/.env", "/files/link", "/files/src/out/out.txt", "/files/build/out.txt", "/files/src/late.txt", "/files/local.txt", "/files/nested/mine.txt",
		"/files/src/HUSH.Key.", "/files/.git/HEAD", "/files/%2Eenv", "/tree/build", "/tree/src/out", "/archive/src/.ssh", "/search/build?q=h", "/review/diff?path=.env",
	} {
		// Nor does a condition tell that it is there.
		status, body := s.call(guest, http.MethodGet, appRoute+route, "", "If-None-Match", "*")
		if owners, _ := s.call(s.host, http.MethodGet, appRoute+route, ""); owners != http.StatusOK || body != missing {
			t.Errorf("%s gave the owner %d, and the guest %d %.200q", route, owners, status, body)
		}
	}
	_, page := s.call(s.host, http.MethodGet, appRoute+"/review/files?limit=1", "")
	_, cursor, _ := strings.Cut(page, `"next":"`)
	cursor, _, _ = strings.Cut(cursor, `"`)
	if _, rest := s.call(guest, http.MethodGet, appRoute+"/review/files?cursor="+cursor, ""); cursor == "" || strings.Contains(rest, "hush") || !strings.Contains(rest, "moved.txt") {
		t.Errorf("the owner's cursor %q gave the guest %s", cursor, rest)
	}
	s.app.Git("tag", "aside", strings.TrimSpace(s.app.Git("stash", "create")))
	must(s.host.Summary(s.ctx, at(""), endpoint.Sides{Ref: "aside"}))
	s.wantCode("UNKNOWN_REF", errOf(guest.Summary(s.ctx, at(""), endpoint.Sides{Ref: "aside"})))
}

func TestAGuestChangesOnlyWhatTheySee(t *testing.T) {
	s, point := withSecrets(t)
	guest := s.guest("guest", api.AccessWrite)
	for _, change := range [][3]string{
		{"PUT", "/files/.env?overwrite=true"}, {"PUT", "/files/hush.log"}, {"PUT", "/files/absent.log"}, {"PUT", "/files/build/new.txt"}, {"PUT", "/files/src/out/new.txt"},
		{"PUT", "/files/.gitignore?overwrite=true"}, {"PUT", "/files/new/.GitIgnore"}, {"PUT", "/files/HEAD"},
		{"POST", "/archive", archiveOf("fine.txt", "new/build/x")}, {"POST", "/archive/src", archiveOf("late.txt")},
		{"DELETE", "/files/.env"}, {"DELETE", "/files/src"}, {"DELETE", "/files/src/.gitignore"}, {"DELETE", "/files/build"},
	} {
		if status, body := s.call(guest, change[0], appRoute+change[1], change[2]); status != http.StatusForbidden || !strings.Contains(body, "Only the folder's owner") {
			t.Errorf("%s %s gave %d %s", change[0], change[1], status, body)
		}
	}
	if target := must(guest.Check(s.ctx, at(".env"), 1)); target.Safe || target.Existing != nil || s.app.Read("fine.txt") != "<none>" {
		t.Errorf("the check gave %+v, and the refused archive left %s", target, s.app.Read("fine.txt"))
	}

	owners, own := must(s.host.Delete(s.ctx, at("nested"))).Trashed.ID, must(guest.Delete(s.ctx, at("keep.log"))).Trashed.ID
	if items := must(guest.Trash(s.ctx, at(""))); len(items) != 1 || items[0].ID != own {
		t.Errorf("the guest's trash has %+v", items)
	}
	s.wantCode(api.CodeNotFound, errOf(guest.RestoreFromTrash(s.ctx, at(""), owners, false)),
		errOf(guest.RestorePoint(s.ctx, at(""), point, api.RestoreRequest{Hrefs: []string{".env"}, Preview: true})))
	must(guest.RestoreFromTrash(s.ctx, at(""), own, false))

	for _, step := range must(guest.RestorePoint(s.ctx, at(""), point, api.RestoreRequest{Force: true, AcceptMovedHead: true})).Steps {
		if strings.Contains(strings.ToLower(step.Path), "hush") || strings.Contains(step.Path, ".env") || strings.Contains(step.Path, "late") {
			t.Errorf("the restore names %s", step.Path)
		}
	}
	for name, want := range map[string]string{"a.txt": "plain\n", ".env": "hush again\n", "hush.pem": "<none>", "src/.gitignore": "late.txt\n", "src/.ssh/config": "hush\n"} {
		if got := s.app.Read(name); got != want {
			t.Errorf("after the guest's restore, %s has %q", name, got)
		}
	}
}

func TestAGrantEndsAtOnce(t *testing.T) {
	s := start(t, "a.txt", "plain\n")
	s.app.Write("large", "")
	check(os.Truncate(s.app.Join("large"), 16<<30)) // which takes no room
	guest := s.member("guest")
	if machines := must(guest.Machines(s.ctx)); len(machines) != 0 {
		t.Errorf("before any grant, the guest has %+v", machines)
	}
	must(s.host.OpenFolder(s.ctx, "laptop", "app", api.Everyone, api.AccessRead))
	machines, folders := must(guest.Machines(s.ctx)), must(guest.Folders(s.ctx, "laptop"))
	if len(machines) != 1 || !machines[0].Guest || len(folders) != 1 || folders[0] != (api.Folder{Name: "app", Access: api.AccessRead, Available: true}) {
		t.Errorf("the guest has %+v and %+v", machines, folders)
	}
	s.wantCode(api.CodeNotFound, errOf(guest.Open(s.ctx, client.Location{Machine: "laptop", Folder: "diary", Path: "x"}, false)))

	download := must(guest.Open(s.ctx, at("large"), true))
	defer download.Close()
	must(s.host.CloseFolder(s.ctx, "laptop", "app", ""))
	if n, err := io.Copy(io.Discard, download); err == nil {
		t.Errorf("after closing, the download gave %d bytes and %v", n, err)
	}
	s.wantCode(api.CodeNotFound, errOf(guest.Open(s.ctx, at("a.txt"), false)), errOf(guest.Folders(s.ctx, "laptop")))
}

func TestAGrantIsForOneShareOfOneDirectory(t *testing.T) {
	s := start(t, "a.txt", "plain\n")
	guest, top, home := s.member("guest"), t.TempDir(), t.TempDir()
	dir, link := filepath.Join(top, "dir"), filepath.Join(top, "link")
	// The profile changes while no daemon runs, so nothing can tell the server.
	change := func(changes ...profile.Change) {
		s.laptop.stop()
		var folders []profile.Folder
		for _, c := range changes {
			edit := must(profile.Prepare(home, c))
			check(edit.Save())
			folders = edit.Servers[0].Folders
		}
		s.run(s.laptop, folders...)
	}
	share := func(path string, write bool) profile.Change {
		return profile.Change{Share: &profile.Folder{Name: "app", Path: path, Write: write}}
	}
	unshare := profile.Change{Unshare: "app"}
	check(errors.Join(os.Mkdir(dir, 0o700), os.Symlink(dir, link)))
	change(profile.Change{Join: &profile.Server{URL: s.server.URL(), Pin: s.data.Pin(), Key: s.laptop.Key}}, share(link, false))

	for _, step := range []struct {
		name  string
		do    func()
		holds bool
	}{
		{"it is made writable", func() { change(share(link, true)) }, true},
		{"its files change", func() { check(os.WriteFile(filepath.Join(dir, "new"), nil, 0o600)) }, true},
		{"it is away for a while", func() {
			check(os.Rename(dir, dir+".away"))
			s.wantCode("FOLDER_UNAVAILABLE", errOf(s.host.OpenFolder(s.ctx, "laptop", "app", "guest", api.AccessRead)))
			check(os.Rename(dir+".away", dir))
		}, true},
		{"it is deleted and made again", func() { check(errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700))) }, false},
		{"its link leads elsewhere", func() { check(errors.Join(os.Remove(link), os.Symlink(t.TempDir(), link))) }, false},
		{"it is shared anew", func() { change(unshare, share(link, true)) }, false},
		{"another takes its name", func() { change(unshare, share(dir, true)) }, false},
		{"its path is edited", func() {
			edited := must(profile.Load(home)).Servers[0].Folders[0]
			edited.Path = t.TempDir()
			s.laptop.stop()
			s.run(s.laptop, edited)
		}, false},
	} {
		must(s.host.OpenFolder(s.ctx, "laptop", "app", "guest", api.AccessRead))
		step.do()
		owners, _ := s.call(s.host, http.MethodGet, appRoute+"/tree", "")
		guests, _ := s.call(guest, http.MethodGet, appRoute+"/tree", "")
		listed := len(must(guest.Folders(s.ctx, "laptop"))) == 1
		if owners != http.StatusOK || (guests == http.StatusOK) != step.holds || listed != step.holds {
			t.Errorf("after %s, the owner got %d and the guest %d; listed: %v", step.name, owners, guests, listed)
		}
	}
}

func TestAGuestGetsNothingOfAnEarlierDirectoryAtThePath(t *testing.T) {
	s := start(t, "a.txt", "hush\n", "b.txt", "hush\n")
	guest := s.guest("guest", api.AccessWrite)
	point, item := must(s.host.SavePoint(s.ctx, at(""), "")).ID, must(guest.Delete(s.ctx, at("b.txt"))).Trashed.ID
	check(errors.Join(os.RemoveAll(s.app.Path), os.Mkdir(s.app.Path, 0o700)))
	must(s.host.OpenFolder(s.ctx, "laptop", "app", "guest", api.AccessWrite))

	s.wantCode("UNKNOWN_POINT", errOf(guest.RestorePoint(s.ctx, at(""), point, api.RestoreRequest{Preview: true})))
	s.wantCode(api.CodeNotFound, errOf(guest.RestoreFromTrash(s.ctx, at(""), item, false)))
	for route, old := range map[string]string{"/points": point, "/trash": item, "/review/diff?point=" + point: "hush"} {
		_, owners := s.call(s.host, http.MethodGet, appRoute+route, "")
		_, guests := s.call(guest, http.MethodGet, appRoute+route, "")
		if !strings.Contains(owners, old) || strings.Contains(guests, old) {
			t.Errorf("%s gave the owner %s\nand the guest %s", route, owners, guests)
		}
	}
}
