//go:build unix

package client

import (
	"archive/tar"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/agentteam/agentteam/api"
)

func TestDownloadWritesNothingOutsideItsTargetWhateverIsSent(t *testing.T) {
	outer := t.TempDir()
	target := filepath.Join(outer, "target")
	if os.Mkdir(target, 0o700) != nil || os.Symlink("..", filepath.Join(target, "mine")) != nil {
		t.Fatal("no target")
	}
	link := func(to string) tar.Header { return tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: to} }
	for name, entries := range map[string][]tar.Header{
		"dot dot":            {{Name: "../escaped"}},
		"hidden dot dot":     {{Name: "a/../../../escaped"}},
		"absolute":           {{Name: filepath.Join(outer, "escaped")}},
		"through a link":     {link("../.."), {Name: "link/escaped"}},
		"an absolute link":   {link(outer), {Name: "link/escaped"}},
		"over a link":        {link(filepath.Join(outer, "escaped")), {Name: "link"}},
		"the target's link":  {{Name: "mine/"}, {Name: "mine/escaped"}},
		"a hard link":        {{Name: "hard", Typeflag: tar.TypeLink, Linkname: "../x"}},
		"a FIFO":             {{Name: "fifo", Typeflag: tar.TypeFifo}},
		"an end without end": nil,
	} {
		machine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(api.SizeHeader, "0")
			archive := tar.NewWriter(w)
			for _, header := range append([]tar.Header{{Name: "good"}}, entries...) {
				if err := archive.WriteHeader(&header); err != nil {
					t.Error(err)
				}
			}
			if entries != nil {
				archive.Close()
			}
		}))
		download, err := New(machine.URL, "", nil).Download(t.Context(), Location{Machine: "m", Folder: "f"})
		if err != nil {
			t.Fatal(err)
		}
		err = download.SaveAs(target, true, io.Discard)
		download.Close()
		machine.Close()
		beside, _ := os.ReadDir(outer)
		inside, _ := os.ReadDir(target)
		if err == nil || len(beside) != 1 || len(inside) != 1 {
			t.Errorf("%s: got %v, with %v beside the target and %v in it", name, err, beside, inside)
		}
	}
}
