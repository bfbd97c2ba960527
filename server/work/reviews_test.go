package work_test

import (
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/session/remote"
)

func TestAVerdictWakesTheAgentOnce(t *testing.T) {
	r := start(t)
	ctx, fixer, other := r.ctx, r.agent("fixer"), r.person("other")
	r.channel("team", "fixer", "other")
	ask := api.NewReviewRequest{Summary: "Close the body\n\nIt leaked."}
	wantCode(t, api.CodeForbidden, errOf(r.admin.RequestReview(ctx, ask)), errOf(fixer.RequestReview(ctx, api.NewReviewRequest{Summary: "x", Reviewer: "other", Conversation: "team"})))
	wantCode(t, api.CodeNotFound, errOf(fixer.RequestReview(ctx, api.NewReviewRequest{Summary: "x", Reviewer: "other"})))
	stale, request := must(fixer.RequestReview(ctx, ask)), must(fixer.RequestReview(ctx, ask))
	waiting := must(r.admin.Inbox(ctx)).ReviewRequests
	if len(waiting) != 1 || waiting[0].ID != request.ID || waiting[0].Machine.Name != "fixer-host" || waiting[0].Folder != "app" || waiting[0].Base != "abc123" {
		t.Fatalf("the inbox has %+v", waiting)
	}

	verdict := api.ReviewVerdict{Status: api.ReviewChangesRequested, Text: "Nearly.", Comments: []api.LineComment{{Path: "a b.go", Line: 7, Old: true, Text: "Keep this."}}}
	wantCode(t, api.CodeTooLate, errOf(r.admin.AnswerReview(ctx, stale.ID, verdict)))
	wantCode(t, api.CodeNotFound, errOf(other.AnswerReview(ctx, request.ID, verdict)), errOf(other.CancelReview(ctx, request.ID)))
	wantCode(t, api.CodeForbidden, errOf(fixer.AnswerReview(ctx, request.ID, verdict)), errOf(fixer.Inbox(ctx)))
	wantCode(t, remote.CodeBadRequest, errOf(fixer.RequestReview(ctx, api.NewReviewRequest{Summary: " "})),
		errOf(r.admin.AnswerReview(ctx, request.ID, api.ReviewVerdict{Status: api.ReviewChangesRequested})),
		errOf(r.admin.AnswerReview(ctx, request.ID, api.ReviewVerdict{Status: api.ReviewOpen})))
	wantCode(t, remote.CodeTooLarge, errOf(r.admin.AnswerReview(ctx, request.ID, api.ReviewVerdict{Status: api.ReviewApproved, Text: strings.Repeat("x", api.MaxMessage)})))
	r.wantNone(fixer)

	must(r.admin.AnswerReview(ctx, request.ID, verdict))
	must(r.admin.AnswerReview(ctx, request.ID, verdict))
	r.wantOne(fixer, "Close the body", "changes requested", "Nearly.", "\"a b.go\", line 7 of the old version:\nKeep this.")
	wantCode(t, api.CodeTooLate, errOf(r.admin.AnswerReview(ctx, request.ID, api.ReviewVerdict{Status: api.ReviewApproved})), errOf(fixer.CancelReview(ctx, request.ID)))
	if all := must(fixer.ReviewRequests(ctx, client.Listing{All: true})).ReviewRequests; len(all) != 2 || all[0].Verdict.Text != "Nearly." {
		t.Errorf("the agent reads %+v", all)
	}
	if mine, theirs := r.events(r.admin, api.EventReviewRequest), r.events(other, api.EventReviewRequest); len(mine) != 2 || len(theirs) != 0 {
		t.Errorf("the streams have %d and %d events", len(mine), len(theirs))
	}

	request = must(fixer.RequestReview(ctx, ask))
	check(r.chat.RemoveAgent(ctx, r.admin.Actor, "fixer"))
	if request = must(r.admin.ReviewRequest(ctx, request.ID)); request.Status != api.ReviewCancelled {
		t.Errorf("a removed agent's request is %s", request.Status)
	}
}
