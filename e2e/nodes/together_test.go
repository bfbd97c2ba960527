//go:build e2e && linux

package nodes

import (
	"bytes"
	"context"
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/bench/rig"
)

// The machine is on a throughout, so what is asked of b has to cross.
func TestTwoNodesAreOneServer(t *testing.T) {
	shared := newSite(t)
	for _, step := range []struct {
		name string
		run  func(*site)
	}{
		{"origin", forwardsOrigin}, {"requests", forwardsRequests}, {"events", ordersEvents}, {"schedules", firesOnce},
		{"memory and skills", sharesBlobs}, {"sign-in and push", sharesLogins}, {"clone", refusesAClone}, {"revocation", revokes},
	} {
		t.Run(step.name, func(t *testing.T) {
			s := *shared
			s.t = t
			step.run(&s)
		})
	}
}

func forwardsOrigin(s *site) {
	machine := func() api.Machine { return must(s.b.api.Machines(s.ctx))[0] }
	for range 5 {
		s.do(200, "GET", s.b.at(app+"/files/hello.txt"), nil, api.OriginHeader, "background")
	}
	m := machine()
	s.check(want(m.Online && m.Carrier == "websocket" && m.Version != "" && m.WarmLinks == 0, "after background reads the machine is %+v", m))
	s.eventually(func() error {
		_, header := s.do(200, "GET", s.b.at(app+"/files/hello.txt"), nil)
		return want(strings.Contains(header.Get("Server-Timing"), "desc=warm") && machine().WarmLinks > 0, "a person's read came by %s", header.Get("Server-Timing"))
	})
	s.check(want(len(must(s.b.api.MachineActivity(s.ctx, "laptop")).Requests) > 0, "b shows no activity"))
	s.check(want(must(s.b.api.Agent(s.ctx, "fixer")).State == api.AgentIdle, "b does not show the agent as idle"))
	s.check(want(!strings.Contains(s.b.Log(), "machine connected"), "the machine linked to b"))
}

func forwardsRequests(s *site) {
	// An upload's start reaches the machine while the client still holds its end.
	content := make([]byte, 12<<20)
	rand.Read(content)
	body, sender := io.Pipe()
	go func() {
		_, _ = sender.Write(content[:10<<20])
		sender.CloseWithError(rig.Await(s.ctx, func(context.Context) error {
			return want(bytesIn(s.app)+bytesIn(s.laptop.Home()) > 8<<20, "the upload is held up")
		}))
	}()
	s.do(200, "PUT", s.b.at(app+"/files/a%3Bb%20%25.bin"), io.MultiReader(body, bytes.NewReader(content[10<<20:])), "X-Forwarded-For", "192.0.2.7")
	s.check(want(bytes.Equal(must(os.ReadFile(filepath.Join(s.app, "a;b %.bin"))), content), "the file differs"))
	for _, base := range []string{s.b.at(""), "https://" + s.b.Listen, s.url} {
		got, header := s.do(200, "GET", base+app+"/files/a%3Bb%20%25.bin?download=1", nil)
		s.check(want(got == string(content) && len(header["X-Content-Type-Options"]) == 1, "the download from %s differs: %v", base, header))
	}
	part, _ := s.do(206, "GET", s.b.at(app+"/files/hello.txt"), nil, "Range", "bytes=1-3")
	s.check(want(part == "ell", "the range is %q", part))
	s.do(404, "GET", s.b.at(app+"/files/none"), nil)
	s.do(409, "PUT", s.b.at(app+"/files/hello.txt"), bytes.NewReader(content[:1000]))
	s.do(401, "GET", s.b.at(app+"/files/hello.txt"), nil, "Authorization", "Bearer att_unknown")

	// What only a node may say counts for nothing from a client, and its routes do not exist.
	s.do(200, "PUT", "https://"+s.b.Listen+app+"/files/second.txt", strings.NewReader("2"), "Agentteam-Client", "192.0.2.9:1 https")
	answer, err := s.open("POST", "https://"+s.a.Listen+"/node/describe", strings.NewReader("[]"))
	s.check(err)
	answer.Body.Close()
	s.check(want(answer.StatusCode >= 400, "a client asked what nodes ask: %s", answer.Status))
	s.eventually(func() error {
		var puts []string
		for _, entry := range must(s.b.api.Audit(s.ctx, "", 100)).Entries {
			if entry.Operation == "put-file" {
				puts = append(puts, fmt.Sprint(entry.Actor.Name, " ", entry.Address, " ", entry.Status))
			}
		}
		return want(slices.Equal(puts, []string{"admin 127.0.0.1 200", "admin 127.0.0.1 409", "admin 192.0.2.7 200"}), "the audit trail has %q", puts)
	})
}

func bytesIn(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}

func ordersEvents(s *site) {
	long := strings.Repeat("é東", 5000) // more than one notice of PostgreSQL holds
	text := long
	for i := range 300 {
		text += fmt.Sprint(i, " ")
	}
	viewers := []viewer{s.follow(s.a.api), s.follow(s.b.api), s.follow(s.front)}
	for _, through := range []*client.Client{s.b.api, s.a.api, s.b.api} {
		s.send(through, "[[say "+long+"]][[stream 300]]")
		for i, v := range viewers {
			live, cursor, replied := "", int64(0), false
			for _, e := range v.until(turnCompleted) {
				switch {
				case e.Output != nil && e.Output.Event.Kind == "text":
					live += e.Output.Event.Text
				case e.Message != nil && e.Message.Author.Kind == api.MemberAgent:
					replied = true
					s.check(want(live == text, "viewer %d got the reply after %d of %d bytes of output", i, len(live), len(text)))
				}
				s.check(want(e.Cursor == 0 || e.Cursor > cursor, "cursor %d came after %d", e.Cursor, cursor))
				cursor = max(cursor, e.Cursor)
			}
			s.check(want(replied, "viewer %d got no reply", i))
		}
	}
}

func firesOnce(s *site) {
	v, nodes := s.follow(s.b.api), []*node{s.a, s.b}
	for i := range 6 {
		must(nodes[i%2].api.CreateSchedule(s.ctx, api.NewSchedule{Agent: "fixer", Text: "tick", At: "300ms"}))
	}
	for range 6 {
		v.until(turnCompleted)
	}
	runs := slices.DeleteFunc(must(s.a.api.History(s.ctx, "fixer", client.Page{})).Messages, func(m api.Message) bool { return m.Author.Kind != api.MemberServer })
	s.check(want(len(runs) == 6, "six schedules ran %d times", len(runs)))
}

func sharesBlobs(s *site) {
	memory := must(s.a.api.CreateMemory(s.ctx, api.NewMemory{Name: "team"}))
	must(s.b.api.BindMemory(s.ctx, "team", "fixer", api.MemoryWrite))
	var writers sync.WaitGroup
	for i, n := range []*node{s.a, s.b, s.a, s.b} {
		writers.Go(func() { must(n.api.PutNote(s.ctx, "team", fmt.Sprint(i, ".md"), []byte("walrus"))) })
	}
	writers.Wait()
	must(s.b.api.PutNote(s.ctx, "team", "last.md", []byte("walrus")))
	for _, n := range []*node{s.a, s.b} {
		hits := must(n.api.SearchMemory(s.ctx, "team", "walrus", 10)).Hits
		s.check(want(len(hits) == 5, "found %+v", hits))
	}
	s.eventually(func() error { return want(has(s.laptop.Home(), "last.md"), "the note has not reached the machine") })
	must(s.b.api.DeleteMemory(s.ctx, "team", true))
	s.eventually(func() error { return want(!has(s.a.Config.Dir+"/data", memory.ID+".db"), "a keeps its index") })

	skill := `{"files":[{"path":"SKILL.md","content":"%s"},{"path":"marker.md","content":"eA=="}]}`
	s.do(200, "PUT", s.b.at("/api/v1/workspaces/default/skills/notes"), strings.NewReader(fmt.Sprintf(skill,
		base64.StdEncoding.EncodeToString([]byte("---\nname: notes\ndescription: Writes notes.\n---\nBe brief.\n")))), "Content-Type", "application/json")
	must(s.b.api.AssignSkill(s.ctx, "fixer", "notes", ""))
	upload, v := must(s.b.api.Attach(s.ctx, "fixer", "attached.txt", strings.NewReader("x"))), s.follow(s.b.api)
	must(s.b.api.Send(s.ctx, "fixer", api.NewMessage{Text: "look", Attachments: []string{upload.ID}}, ""))
	v.until(turnCompleted)
	s.check(want(has(s.laptop.Home(), "marker.md") && has(s.laptop.Home(), "attached.txt"), "the skill or the attachment has not reached the machine"))
}

func has(dir, name string) (found bool) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		found = found || strings.HasSuffix(path, name)
		return nil
	})
	return found
}

func sharesLogins(s *site) {
	const secret = "correct horse battery"
	link := regexp.MustCompile(`signin#[^"]+`).FindString(s.b.Log())
	_, header := s.do(200, "POST", s.a.at("/api/v1/auth/link"), strings.NewReader(fmt.Sprintf(`{"browser":true,"secret":%q,"password":%q}`,
		strings.TrimPrefix(link, "signin#"), secret)), "Content-Type", "application/json")
	cookie, _, _ := strings.Cut(header.Get("Set-Cookie"), ";")
	browser := []string{"Authorization", "", "Cookie", cookie, "Content-Type", "application/json"}
	s.do(200, "GET", s.b.at(app+"/files/hello.txt"), nil, browser...)
	s.do(403, "GET", s.b.at(app+"/files/hello.txt"), nil, append(browser, "Sec-Fetch-Site", "cross-site")...)

	var pushes atomic.Int32
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		pushes.Add(1)
		w.WriteHeader(http.StatusCreated)
	}))
	defer service.Close()
	encode := base64.RawURLEncoding.EncodeToString
	s.do(200, "PUT", s.b.at("/api/v1/push/subscription"), strings.NewReader(fmt.Sprintf(`{"endpoint":%q,"keys":{"p256dh":%q,"auth":%q}}`,
		service.URL, encode(must(ecdh.P256().GenerateKey(rand.Reader)).PublicKey().Bytes()), encode(make([]byte, 16)))), browser...)
	v := s.follow(s.b.api)
	for i := range int32(3) {
		s.send(s.b.api, "news")
		v.until(turnCompleted)
		s.eventually(func() error { return want(pushes.Load() > i, "no push") })
	}

	// Five wrong passwords are all that one network has, on however many nodes.
	for i, n := range []*node{s.a, s.b, s.a, s.b, s.a, s.b, s.a} {
		_, err := n.api.SignIn(s.ctx, api.PasswordSignIn{Name: "admin", Password: "mistyped"})
		s.check(isCode(err, map[bool]string{true: api.CodeSignInFailed, false: api.CodeThrottled}[i < 5]))
	}
	s.check(want(pushes.Load() == 3, "three turns made %d pushes", pushes.Load()))
}

func refusesAClone(s *site) {
	home := s.t.TempDir()
	profile := string(must(os.ReadFile(filepath.Join(s.laptop.Home(), "profile.yaml"))))
	check(os.WriteFile(filepath.Join(home, "profile.yaml"), []byte(strings.ReplaceAll(profile, s.url, "https://"+s.b.Listen)), 0o600))
	clone := must(rig.Command{Args: []string{must(binary()), "daemon"}, Env: append([]string{"AGENTTEAM_HOME=" + home}, s.laptop.Config.Env...), Bare: true}.Start(filepath.Join(home, "clone.log")))
	defer clone.Kill()
	s.logs(clone, "Another running daemon uses this machine's key", 1)
	s.check(want(!strings.Contains(s.a.Log(), "machine disconnected"), "the first daemon lost its link"))
}

func revokes(s *site) {
	token := must(s.a.api.CreateToken(s.ctx, api.NewToken{Name: "brief", Workspace: api.DefaultWorkspace}))
	stream, err := s.open("GET", s.b.at("/api/v1/workspaces/default/events"), nil, "Authorization", "Bearer "+token.Secret)
	s.check(err)
	defer stream.Body.Close()
	s.check(want(stream.StatusCode == http.StatusOK, "the stream: %s", stream.Status))
	s.check(s.a.api.RevokeToken(s.ctx, token.ID))
	_, _ = io.Copy(io.Discard, stream.Body)
	s.check(s.ctx.Err())
	s.do(401, "GET", s.b.at(app+"/files/hello.txt"), nil, "Authorization", "Bearer "+token.Secret)

	v := s.follow(s.b.api)
	s.check(s.b.api.RevokeMachine(s.ctx, "laptop"))
	v.until(presence(false))
	s.logs(s.a.Process, "machine disconnected", 1)
	s.check(want(must(s.b.api.Agent(s.ctx, "fixer")).State == api.AgentOffline, "b shows the agent as online"))
}
