package server_test

import (
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/session/remote"
)

var timing = regexp.MustCompile(`^link;desc=(warm|demand|reused|session), carrier;desc=(quic|websocket|http2), assign;dur=\d+\.\d+$`)

func (a answer) link() string {
	if match := timing.FindStringSubmatch(a.header.Get("Server-Timing")); match != nil {
		return match[1]
	}
	return ""
}

func TestFilesOfEverySizeArriveExact(t *testing.T) {
	r := start(t, server.Config{})
	l, overTLS := r.connectLaptop(), r.client()
	for _, size := range []int{0, 1, 32<<10 - 1, 32 << 10, 32<<10 + 1, 3<<20 + 7} {
		content := noise(size)
		l.put("f", content)
		r.get(filesRoute+"f").want(t, 200, content).wantHeader(t, "Content-Length", fmt.Sprint(size))
		opened := must(overTLS.Open(t.Context(), client.Location{Machine: "laptop", Folder: "app", Path: "f"}, true))
		if got := string(must(io.ReadAll(opened))); got != content || opened.Size != int64(size) {
			t.Errorf("%d bytes came as %d, announced as %d", size, len(got), opened.Size)
		}
		opened.Close()
	}
}

func TestEveryAnswerThatCrossedALinkSaysHow(t *testing.T) {
	r := start(t, server.Config{})
	r.connectLaptop()
	for _, route := range []string{filesRoute + "digits", filesRoute + "missing", folderRoute + "/tree", machinesRoute + "/laptop/folders"} {
		if a := r.get(route); a.link() == "" {
			t.Errorf("%s: %d with Server-Timing %q", route, a.status, a.header.Get("Server-Timing"))
		}
	}
	r.get(machinesRoute+"/other/folders").wantHeader(t, "Server-Timing", "")
}

func TestRanges(t *testing.T) {
	r := start(t, server.Config{})
	r.connectLaptop().put("empty", "")
	for spec, want := range map[string][2]string{
		"0-0": {"0", "0-0"}, "2-4": {"234", "2-4"}, "7-": {"789", "7-9"}, "0-": {digits, "0-9"}, "-3": {"789", "7-9"},
		"-30": {digits, "0-9"}, "8-100": {"89", "8-9"}, "1-99999999999999999999999": {digits[1:], "1-9"},
	} {
		r.get(filesRoute+"digits", "Range", "bytes="+spec).want(t, 206, want[0]).wantHeader(t, "Content-Range", "bytes "+want[1]+"/10")
	}
	for _, spec := range []string{"10-", "11-12", "-0", "99999999999999999999999-"} {
		r.get(filesRoute+"digits", "Range", "bytes="+spec).wantProblem(t, 416, "RANGE_NOT_SATISFIABLE").wantHeader(t, "Content-Range", "bytes */10")
	}
	for _, ignored := range []string{"bytes=4-2", "bytes=0-1,4-5", "lines=1-2", "bytes=-", "bytes=+1-2", "bytes=a-b"} {
		r.get(filesRoute+"digits", "Range", ignored).want(t, 200, digits)
	}
	r.get(filesRoute+"empty", "Range", "bytes=0-").want(t, 200, "")
}

func TestConditions(t *testing.T) {
	r := start(t, server.Config{})
	l, route := r.connectLaptop(), filesRoute+"digits"
	first := r.get(route)
	etag := first.header.Get("ETag")
	r.get(route, "If-None-Match", etag).want(t, 304, "").wantHeader(t, "ETag", etag)
	r.get(route, "If-None-Match", `"other", W/`+etag).want(t, 304, "")
	r.get(route, "If-None-Match", "*").want(t, 304, "")
	r.get(route, "If-Match", etag).want(t, 200, digits)
	r.get(route, "Range", "bytes=8-", "If-Range", etag).want(t, 206, "89")
	r.get(route, "Range", "bytes=8-", "If-Range", "W/"+etag).want(t, 200, digits)
	r.get(route, "Range", "bytes=8-", "If-Range", first.header.Get("Last-Modified")).want(t, 200, digits)

	l.put("digits", "new")
	r.get(route, "If-None-Match", etag).want(t, 200, "new")
	r.get(route, "Range", "bytes=8-", "If-Range", etag).want(t, 200, "new")
	r.get(route, "If-Match", etag).wantProblem(t, 412, "PRECONDITION_FAILED")
	r.get(filesRoute+"missing", "If-None-Match", "*").wantProblem(t, 404, "NOT_FOUND")
}

func TestHeadReadsNoBytes(t *testing.T) {
	r := start(t, server.Config{})
	r.connectLaptop().files.Store("f", file{content: digits, at: func(int64) error {
		t.Error("the file was read")
		return nil
	}})
	r.do(r.request(http.MethodHead, filesRoute+"f", "")).want(t, 200, "").
		wantHeader(t, "Content-Length", "10").wantHeader(t, "ETag", r.get(filesRoute+"digits").header.Get("ETag"))
}

func TestFilesCannotActInABrowser(t *testing.T) {
	r := start(t, server.Config{})
	l := r.connectLaptop()
	for name, mediaType := range map[string]string{"a.html": "application/octet-stream", "a.js": "application/octet-stream", "a.SVG": "image/svg+xml"} {
		l.put(name, "<script>")
		a := r.get(filesRoute+name).wantHeader(t, "Content-Type", mediaType).wantHeader(t, "X-Content-Type-Options", "nosniff")
		if policy := a.header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "sandbox;") {
			t.Errorf("%s has the policy %q", name, policy)
		}
	}
}

func TestOddNamesAreListedReadAndDownloaded(t *testing.T) {
	r := start(t, server.Config{})
	l := r.connectLaptop()
	l.files.Clear()
	names := []string{"a b", `"q'`, "new\r\nline: x", "100%", "%2e%2e", "#?&+;", "-rf", "日本語", "caf\xe9", "\xff", `back\slash`, "...", " "}
	for _, name := range names {
		l.put(name, name)
	}
	var tree api.Tree
	if err := json.Unmarshal([]byte(r.get(folderRoute+"/tree/").body), &tree); err != nil {
		t.Fatal(err)
	}
	var read []string
	for _, entry := range tree.Entries {
		a := r.get(filesRoute + entry.Href + "?download=1")
		read = append(read, a.body)
		_, params, err := mime.ParseMediaType(a.header.Get("Content-Disposition"))
		if params["filename"] != strings.ToValidUTF8(a.body, "_") || entry.Name != strings.ToValidUTF8(a.body, "\ufffd") {
			t.Errorf("%q is shown as %q and saved as %q, %v", a.body, entry.Name, params["filename"], err)
		}
	}
	slices.Sort(read)
	if slices.Sort(names); !slices.Equal(read, names) {
		t.Errorf("read %q, want %q", read, names)
	}
}

func failingFrom(position int64) func(int64) error {
	return func(at int64) error {
		if at >= position {
			return remote.Errorf(remote.CodeChanged, "The file changed.")
		}
		return nil
	}
}

func TestFileThatFailsEarlyIsAProblem(t *testing.T) {
	r := start(t, server.Config{})
	r.connectLaptop().files.Store("f", file{content: digits, at: failingFrom(0)})
	r.get(filesRoute+"f").wantProblem(t, 409, "CHANGED").wantHeader(t, "ETag", "")
}

func TestCutBodyIsNeverAShorterSuccess(t *testing.T) {
	r := start(t, server.Config{})
	r.connectLaptop().files.Store("f", file{content: prose(8 << 20), at: failingFrom(4 << 20)})
	for _, encoding := range []string{"identity", "gzip", "zstd"} {
		if a := r.get(filesRoute+"f", "X-Forwarded-For", farAway, "Accept-Encoding", encoding); a.cut == nil {
			t.Errorf("%s: ended well, with status %d and %d bytes", encoding, a.status, len(a.body))
		}
	}
	opened, err := r.client().Open(t.Context(), client.Location{Machine: "laptop", Folder: "app", Path: "f"}, false)
	if err == nil {
		defer opened.Close()
		_, err = io.Copy(io.Discard, opened)
	}
	if err == nil {
		t.Error("ended well over HTTP/2")
	}
}

func TestClientThatHangsUpStopsTheRead(t *testing.T) {
	r := start(t, server.Config{})
	const size = 64 << 20
	closed := make(chan struct{})
	r.connectLaptop().files.Store("f", file{content: noise(size), closed: closed, at: func(position int64) error {
		if position > size*3/4 {
			t.Error("the read went on")
		}
		return nil
	}})
	must(r.plain.Do(r.request(http.MethodGet, filesRoute+"f", ""))).Body.Close() //nolint:bodyclose // closed right here
	<-closed
}
