package main

import (
	"log/slog"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/chat"
	"github.com/agentteam/agentteam/server/httpapi"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/server/store/storetest"
	"github.com/agentteam/agentteam/server/work"
)

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAPersonAnswersWhatAnAgentAsksFor(t *testing.T) {
	ctx, db, logger := t.Context(), storetest.New(t), slog.New(slog.DiscardHandler)
	authority, user := auth.New(db), sure(db.FirstUser(ctx))
	conversations := sure(chat.New(ctx, chat.Config{Store: db, Blobs: t.TempDir(), Logger: logger}))
	service := work.New(db, conversations, logger)
	web := httptest.NewServer(httpapi.New(httpapi.Config{Auth: authority, Chat: conversations, Work: service, Logger: logger}))
	defer web.Close()
	t.Setenv("AGENTTEAM_HOME", t.TempDir())
	t.Setenv("AGENTTEAM_URL", web.URL)
	t.Setenv("AGENTTEAM_TOKEN", sure(authority.IssueToken(ctx, user, store.PersonalToken)))

	owner := sure(authority.Actor(ctx, auth.Caller{User: user}, api.DefaultWorkspace))
	sure(authority.IssueKey(ctx, user, api.DefaultWorkspace, "laptop"))
	made := sure(conversations.CreateAgent(ctx, owner, sure(db.Machine(ctx, owner.Workspace, "laptop")), api.NewAgent{Name: "fixer", Runtime: "claude"},
		func(endpoint.AgentCreateInput) (endpoint.AgentCreateOutput, error) {
			return endpoint.AgentCreateOutput{Folder: "app", Base: "abc123"}, nil
		}))
	fixer := auth.Actor{Member: api.Member{Kind: api.MemberAgent, ID: made.ID, Name: made.Name}, Workspace: owner.Workspace, Person: owner.ID}
	sure(service.RequestReview(ctx, fixer, api.NewReviewRequest{Summary: "Close the body\x1b[2J"}))
	schedule := sure(service.CreateSchedule(ctx, fixer, api.NewSchedule{Text: "Check again\x1b[2J", Cron: "@daily"}))

	for _, step := range [][]string{ // what it prints, and then the command
		{"Close the body", "inbox"},
		{"Check again", "inbox"},
		{"agentteam diff laptop:app --base abc123", "review", "show", "fixer"},
		{"Sent.", "review", "request-changes", "fixer", "Nearly", "-c", "a:b.go:42: at 10:30: why?"},
		{"In \"a:b.go\", line 42:\n  at 10:30: why?", "history", "fixer"},
		{"waits for admin", "schedule", "show", schedule.ID},
		{"Its next run", "schedule", "approve", schedule.ID},
		{"Nothing waits", "inbox"},
	} {
		var out strings.Builder
		root := rootCommand()
		root.SetOut(&out)
		root.SetErr(&out)
		root.SetArgs(step[1:])
		if err := root.ExecuteContext(ctx); err != nil || !strings.Contains(out.String(), step[0]) || strings.Contains(out.String(), "\x1b") {
			t.Errorf("%q gave %v and %q, want %q", step[1:], err, out.String(), step[0])
		}
	}
}
