//go:build unix

package team

import (
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/oauth2"

	"github.com/agentteam/agentteam/api"
)

// stage is a site with each kind of caller, and all that the rows of [routes] name.
type stage struct {
	*site
	callers map[rune]person
	// fixtures are strings, or functions that make a new resource for each attempt that
	// may use it up. Unless its name says otherwise, a resource is the host's.
	fixtures map[string]any
	// after runs once a row has succeeded for a caller, to put back what later rows need.
	after map[string]func(caller rune)
	names int
}

func encode(value any) string { return string(must(json.Marshal(value))) }

func (s *stage) name() string {
	s.names++
	return fmt.Sprint("name", s.names)
}

func newStage(t *testing.T) *stage {
	s := &stage{site: start(t, "a.txt", "plain\n", "src/b.txt", "plain\n"), after: map[string]func(rune){}}
	member, reader, writer := s.member("member"), s.member("reader"), s.member("writer")
	elsewhere := must(s.boss.CreateWorkspace(s.ctx, "elsewhere"))
	desk := s.join(member, "desk")
	s.run(desk)
	helper := must(member.CreateAgent(s.ctx, api.NewAgent{Name: "helper", Machine: "desk", Runtime: "scripted"}))
	s.await(member, s.say(member, "helper", "hello").Turns[0].ID, api.TurnCompleted)
	s.callers = map[rune]person{
		'N': s.as(""), 'A': s.as(s.tokenOf(helper, desk)), 'K': s.as(s.laptop.Key),
		'S': s.logIn(s.signIn(must(s.store.AddUser(s.ctx, "stranger", elsewhere.ID)))),
		'M': s.logIn(member), 'B': s.logIn(s.boss), 'O': s.logIn(s.host), 'R': s.logIn(reader), 'W': s.logIn(writer),
	}
	s.fixtures = map[string]any{"workspace": api.DefaultWorkspace, "name": s.name, "reader": "reader"}
	s.addAccounts()
	s.addOIDC()
	s.addPush()
	s.addFolders()
	s.addAgents()
	s.addWork()
	s.addSkills()
	s.addMemories()
	return s
}

// logIn gives a person a login, where they had a token.
func (s *stage) logIn(p person) person {
	in := s.as(s.loginOf(p).Access)
	in.user = p.user
	return in
}

func (s *stage) loginOf(p person) *api.LoginTokens {
	return must(s.as("").SignInByLink(s.ctx, api.LinkSignIn{LinkSecret: must(p.CreateLink(s.ctx, api.LinkToSignIn)).LinkSecret})).Tokens
}

func (s *stage) addAccounts() {
	deputy := s.member("deputy")
	s.after["POST W/handover"] = func(rune) { must(deputy.HandOver(s.ctx, s.boss.user.ID)) }
	s.after["POST V/auth/sign-out"] = func(c rune) { s.callers[c] = s.logIn(s.signIn(s.callers[c].user)) }
	// Its maker leaves this workspace, so that each caller can be invited to it.
	made, maker := must(s.boss.CreateWorkspace(s.ctx, "third")).ID, s.as(s.boss.token)
	third := s.signIn(must(s.store.AddUser(s.ctx, "third-owner", made)))
	third.Workspace, maker.Workspace = made, made
	must(maker.HandOver(s.ctx, "third-owner"))
	check(maker.RemovePerson(s.ctx, s.boss.user.ID))
	s.add(map[string]any{
		"invite":     func() string { return s.invite(s.host) },
		"newcomer":   func() string { return s.member(s.name()).user.ID },
		"newMachine": func() string { return s.join(s.host, s.name()).Machine.ID },
		"link":       func() string { return must(s.host.CreateLink(s.ctx, api.LinkToSignIn)).Secret },
		"refresh":    func() string { return s.loginOf(s.host).Refresh },
		"invitation": func() string { return must(s.boss.InvitePerson(s.ctx, api.NewInvitation{})).ID },
		"token": func() string {
			return must(s.host.CreateToken(s.ctx, api.NewToken{Name: s.name(), Workspace: api.DefaultWorkspace})).ID
		},
		"login": func() (id string) {
			for _, login := range must(s.logIn(s.host).Logins(s.ctx)) {
				if login.Current {
					id = login.ID
				}
			}
			return id
		},
		"invitationElsewhere": func() string {
			_, secret, _ := strings.Cut(must(third.InvitePerson(s.ctx, api.NewInvitation{})).URL, "#")
			return secret
		},
	})
}

func (s *stage) addOIDC() {
	verifier := oauth2.GenerateVerifier()
	request := api.OIDCAuthorize{RedirectURI: "http://127.0.0.1:1/callback", State: verifier, Nonce: verifier, Challenge: oauth2.S256ChallengeFromVerifier(verifier)}
	// atProvider returns the query with which the provider would send a browser back.
	atProvider := func(route, body string) url.Values {
		var page api.OIDCRedirect
		_, answer := s.call(s.as(""), http.MethodPost, api.Prefix+route, body)
		check(json.Unmarshal([]byte(answer), &page))
		resp := must(s.http.Do(must(http.NewRequestWithContext(s.ctx, http.MethodGet, page.URL, nil)))) //nolint:bodyclose // The next line does.
		defer resp.Body.Close()
		return must(resp.Location()).Query()
	}
	s.add(map[string]any{
		"oidcRequest": encode(request),
		"oidcAnswer": func() string {
			answer := api.OIDCSignIn{RedirectURI: request.RedirectURI, Nonce: request.Nonce, Verifier: verifier, Code: atProvider("/auth/oidc/authorize", encode(request)).Get("code")}
			if !must(s.host.Me(s.ctx)).User.HasIdentity {
				answer.Link = must(s.callers['O'].CreateLink(s.ctx, api.LinkToBind)).Secret
			}
			return encode(answer)
		},
		"back": func() string {
			s.http.Jar = must(cookiejar.New(nil))
			return atProvider("/auth/oidc/start", "{}").Encode()
		},
	})
	s.after["GET V/auth/oidc/callback?{back}"] = func(rune) {
		if status, _ := s.call(s.as(""), http.MethodGet, api.Prefix+"/me", ""); status != http.StatusOK {
			s.Errorf("after the provider's redirect the browser gets %d", status)
		}
		s.http.Jar = nil
	}
}

func (s *stage) addPush() {
	service := httptest.NewServer(http.NotFoundHandler())
	s.Cleanup(service.Close)
	text := base64.RawURLEncoding.EncodeToString
	keys := api.PushKeys{P256DH: text(must(ecdh.P256().GenerateKey(rand.Reader)).PublicKey().Bytes()), Auth: text(make([]byte, 16))}
	s.fixtures["subscription"] = func() string { return encode(api.PushSubscription{Endpoint: service.URL + "/" + s.name(), Keys: keys}) }
}

func (s *stage) addFolders() {
	open := func(rune) {
		must(s.host.OpenFolder(s.ctx, "laptop", "app", "reader", api.AccessRead))
		must(s.host.OpenFolder(s.ctx, "laptop", "app", "writer", api.AccessWrite))
	}
	open('O')
	s.after["DELETE F/grants"] = open
	must(s.host.OpenFolder(s.ctx, "laptop", "diary", "writer", api.AccessWrite))
	newFile := func() string {
		name := s.name()
		s.app.Write(name, "new\n")
		return name
	}
	s.add(map[string]any{
		"machine": "laptop", "folder": "app", "spareFolder": "diary", "dir": "src", "file": "a.txt", "newFile": newFile,
		"archive": func() string { return archiveOf(s.name()) },
		"item":    func() string { return must(s.callers['W'].Delete(s.ctx, at(newFile()))).Trashed.ID },
		"point":   func() string { return must(s.host.SavePoint(s.ctx, at(""), "")).ID },
	})
}

func (s *stage) addAgents() {
	fixer, reader := s.hire("fixer"), s.signIn(s.callers['R'].user)
	open := func(rune) {
		must(s.host.OpenAgent(s.ctx, "fixer", "reader", api.AccessTalk))
		must(s.host.OpenAgent(s.ctx, "fixer", "writer", api.AccessApprove))
	}
	open('O')
	s.after["DELETE A/grants"] = open
	file := must(s.host.Attach(s.ctx, "fixer", "a.txt", strings.NewReader("text")))
	first := must(s.host.Send(s.ctx, "fixer", api.NewMessage{Text: "hello", Attachments: []string{file.ID}}, ""))
	s.await(s.host, first.Turns[0].ID, api.TurnCompleted)
	newChannel := func() string {
		return must(s.host.CreateChannel(s.ctx, api.NewChannel{Name: s.name(), Members: []string{"reader", "fixer"}})).ID
	}
	s.add(map[string]any{
		"agent": "fixer", "conversation": fixer.Conversation, "message": first.ID, "attachment": file.ID, "cursor": "1",
		"newChannel":    newChannel,
		"newAgent":      func() string { return s.hire(s.name()).ID },
		"guestsTurn":    s.await(reader, s.say(reader, "fixer", "hello").Turns[0].ID, api.TurnCompleted).ID,
		"newTurn":       func() string { return s.say(reader, "fixer", "[[hang]]").Turns[0].ID },
		"unreadMessage": func() string { return s.say(s.host, newChannel(), "for no agent").ID },
		"failedMessage": func() string {
			return s.await(s.host, s.say(s.host, "fixer", "[[fail no]]").Turns[0].ID, api.TurnFailed).Message
		},
		"request": func() string {
			must(s.host.InterruptAgent(s.ctx, "fixer")) // The last request may still be open.
			return s.request(s.say(s.host, "fixer", "[[run true]]").Turns[0].ID)
		},
	})
}

func (s *stage) addWork() {
	worker := s.hire("worker")
	s.await(s.host, s.say(s.host, "worker", "hello").Turns[0].ID, api.TurnCompleted)
	agent := s.as(s.tokenOf(worker, s.laptop))
	s.add(map[string]any{
		"task": func() string {
			return must(s.host.CreateTask(s.ctx, api.NewTask{Title: "Do it", Conversation: s.fill("{newChannel}")})).ID
		},
		"review": func() string { return must(agent.RequestReview(s.ctx, api.NewReviewRequest{Summary: "Look."})).ID },
		"schedule": func() string {
			return must(agent.CreateSchedule(s.ctx, api.NewSchedule{Text: "Wake up.", At: "90m"})).ID
		},
	})
}

func (s *stage) addSkills() {
	files := func() api.SkillFiles {
		text := fmt.Sprintf("---\nname: name%d\ndescription: For notes.\n---\nWrite notes.\n", s.names)
		return api.SkillFiles{Files: []api.SkillFile{{Path: "SKILL.md", Content: []byte(text)}}}
	}
	newSkill := func() string { return must(s.host.PutSkill(s.ctx, s.name(), files())).Name }
	s.add(map[string]any{"skill": newSkill(), "newSkill": newSkill, "skillOfThatName": func() string { return encode(files()) }})
}

func (s *stage) addMemories() {
	newMemory := func() string { return must(s.host.CreateMemory(s.ctx, api.NewMemory{Name: s.name()})).ID }
	memory := newMemory()
	must(s.host.OpenMemory(s.ctx, memory, "reader", "read"))
	must(s.host.OpenMemory(s.ctx, memory, "writer", "write"))
	s.add(map[string]any{
		"memory": memory, "newMemory": newMemory,
		"note": func() string { return must(s.host.PutNote(s.ctx, memory, s.name()+".md", []byte("plain\n"))).Path },
	})
}

func (s *stage) add(fixtures map[string]any) { maps.Copy(s.fixtures, fixtures) }
