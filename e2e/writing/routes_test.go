//go:build e2e

package writing

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api/client"
)

func TestEachRouteWorksOnEachCarrier(t *testing.T) {
	s := newSite(t)
	for _, carrier := range carriers {
		t.Run(string(carrier), func(t *testing.T) {
			ctx, d := t.Context(), s.newDesk(t, carrier)
			const odd = "-a \"b\"\n%#?\xff"
			local := tree(t, odd+"/"+odd, "\xef\xbb\xbfa needle\r\n", "big", strings.Repeat("hay\n", 1<<20), "empty", "")
			if up := must(s.Upload(ctx, d.at(odd), bundle(local), false, io.Discard)); up.Files != 3 || contents(filepath.Join(d.dir, odd)) != contents(local) {
				t.Errorf("the upload gave %+v", up)
			}
			if target := must(s.Check(ctx, d.at(odd+"/big"), 1)); !target.Safe || target.Existing.Size != 4<<20 {
				t.Errorf("the target is %+v", target)
			}
			found := must(s.Search(ctx, d.at(odd), client.Query{Text: "needle"})).Matches
			if len(found) != 1 || found[0].Text != "a needle" || strings.Count(found[0].Href, "%FF") != 3 {
				t.Errorf("the search gave %+v", found)
			}
			if scanned := must(s.Scan(ctx, d.name)).Folders[0]; scanned.Files != 3 || !scanned.Counted {
				t.Errorf("the scan gave %+v", scanned)
			}
			must(s.Delete(ctx, d.at(odd)))
			must(s.RestoreFromTrash(ctx, d.at(""), must(s.Trash(ctx, d.at("")))[0].ID, false))

			back, download := filepath.Join(t.TempDir(), "back"), must(s.Download(ctx, d.at(odd)))
			defer download.Close()
			if check(download.SaveAs(back, false, io.Discard)); contents(back) != contents(local) {
				t.Errorf("the download is %.300s", contents(back))
			}
			if check(s.Unshare(ctx, d.at(""))); len(must(s.Folders(ctx, d.name))) > 0 || contents(filepath.Join(d.dir, odd)) != contents(local) {
				t.Error("the folder is still shared, or its files have changed")
			}
		})
	}
}

func TestPutWritesOneFileOrSaysWhyNot(t *testing.T) {
	s := newSite(t)
	d := s.newDesk(t, carriers[0], "a", "old")
	for _, c := range []struct {
		route, header string
		size          int64
		status        int
		then          string
	}{
		{"files/a", "", 64 << 20, http.StatusConflict, "old"},
		{"files/a?overwrite=1", "", 1<<30 + 1, http.StatusRequestEntityTooLarge, "old"},
		{"files/a?overwrite=1", "Content-Range", 3, http.StatusBadRequest, "old"},
		{"files/a?overwrite=1", "If-Match", 3, http.StatusBadRequest, "old"},
		{"files/%2e%2e/a", "", 3, http.StatusBadRequest, "old"},
		{"files/a?overwrite=1", "", 3, http.StatusOK, "\x00\x00\x00"},
	} {
		req, zeros := s.request(t, d, http.MethodPut, c.route), must(os.Open("/dev/zero"))
		if req.Body, req.ContentLength = io.NopCloser(io.LimitReader(zeros, c.size)), c.size; c.header != "" {
			req.Header.Set(c.header, "x")
		}
		resp, err := http.DefaultClient.Do(req)
		check(err)
		resp.Body.Close()
		zeros.Close()
		if got := string(must(os.ReadFile(filepath.Join(d.dir, "a")))); resp.StatusCode != c.status || got != c.then {
			t.Errorf("%+v gave %d and left %q", c, resp.StatusCode, got)
		}
	}
}

func TestClientThatHangsUpChangesNothing(t *testing.T) {
	s := newSite(t)
	for _, carrier := range carriers {
		for framing, part := range map[string]string{"Content-Length: 100": "new", "Transfer-Encoding: chunked": "3\r\nnew\r\n"} {
			d := s.newDesk(t, carrier, "a", "old")
			before, req := d.state(), s.request(t, d, http.MethodPut, "files/a?overwrite=1")
			conn := must(net.Dial("tcp", req.Host))
			fmt.Fprintf(conn, "PUT %s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\n%s\r\n\r\n%s", req.URL.RequestURI(), s.token, framing, part)
			await(t, "the upload begins", func() bool { return d.state() != before })
			conn.Close()
			await(t, "all is as before", func() bool { return d.state() == before })
		}
	}
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
