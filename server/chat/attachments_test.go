package chat_test

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/agentteam/agentteam/api"
)

func (r *rig) blobs() []string {
	return must(filepath.Glob(filepath.Join(r.dir, "attachments", "f_*")))
}

func TestAnAttachmentReachesTheAgentAndStaysInert(t *testing.T) {
	r := start(t)
	m := r.laptop()
	m.agent("fixer")
	content := "<script>" + strings.Repeat("x", 9<<20) // more than a JSON body may have
	file := must(r.Attach(r.ctx, "fixer", "..\\../quarterly\r\n.html", strings.NewReader(content)))
	if file.Name != "quarterly__.html" || file.Size != int64(len(content)) {
		t.Errorf("uploaded %+v", file)
	}
	agent := r.as(m.told("fixer").Token)
	wantCode(t, api.CodeNotFound, errOf(agent.OpenAttachment(r.ctx, file.ID)))
	message := api.NewMessage{Attachments: []string{file.ID}}
	must(r.Send(r.ctx, "fixer", message, ""))
	opened := must(agent.OpenAttachment(r.ctx, m.take().Message.Attachments[0].ID))
	defer opened.Close()
	if string(must(io.ReadAll(opened))) != content {
		t.Error("the agent read other bytes")
	}
	wantCode(t, api.CodeNotFound, errOf(r.Send(r.ctx, "fixer", message, "")))
	if len(must(r.SearchMessages(r.ctx, "quarterly", "", "", 0)).Messages) != 1 {
		t.Error("its name is not found")
	}

	resp := r.raw(http.MethodGet, "/attachments/"+file.ID, "", "Range", "bytes=1-6")
	defer resp.Body.Close()
	for name, prefix := range map[string]string{
		"Content-Type": "application/octet-stream", "Content-Disposition": "attachment;", "Content-Security-Policy": "sandbox;", "X-Content-Type-Options": "nosniff",
	} {
		if !strings.HasPrefix(resp.Header.Get(name), prefix) {
			t.Errorf("%s is %q", name, resp.Header.Get(name))
		}
	}
	if part := string(must(io.ReadAll(resp.Body))); part != "script" {
		t.Errorf("the range is %.20q", part)
	}
}

func TestRefusedBrokenAndWithdrawnUploadsLeaveNoFile(t *testing.T) {
	r := start(t)
	must(r.CreateChannel(r.ctx, api.NewChannel{Name: "team"}))
	wantCode(t, api.CodeBadName, errOf(r.Attach(r.ctx, "team", "a/..", strings.NewReader("x"))))

	never, _ := io.Pipe()
	defer never.Close()
	huge := must(http.NewRequestWithContext(r.ctx, http.MethodPost, r.web.URL+api.Prefix+"/workspaces/default/conversations/team/attachments?name=a", never))
	huge.ContentLength = api.MaxAttachment + 1
	huge.Header.Set("Authorization", "Bearer "+r.token)
	resp := must(r.web.Client().Do(huge)) //nolint:bodyclose // the linter does not see through must
	if resp.Body.Close(); resp.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("too large an upload gave %d", resp.StatusCode)
	}

	body, feed := io.Pipe()
	result := make(chan error)
	go func() {
		result <- errOf(r.Attach(r.ctx, "team", "a", io.MultiReader(body, iotest.ErrReader(errors.New("cut")))))
	}()
	must(feed.Write(make([]byte, 1<<20)))
	eventually(t, "the upload has begun", func() bool { return len(r.blobs()) == 1 })
	if feed.Close(); next(t, result) == nil {
		t.Error("a cut upload succeeded")
	}
	eventually(t, "the cut upload is gone", func() bool { return len(r.blobs()) == 0 })

	file := must(r.Attach(r.ctx, "team", "a", strings.NewReader("x")))
	sent := must(r.Send(r.ctx, "team", api.NewMessage{Attachments: []string{file.ID}}, ""))
	if got := string(must(os.ReadFile(r.blobs()[0]))); got != "x" {
		t.Errorf("the file has %q", got)
	}
	must(r.Withdraw(r.ctx, sent.ID))
	if left := r.blobs(); left != nil {
		t.Errorf("a withdrawn message left %v", left)
	}
}
