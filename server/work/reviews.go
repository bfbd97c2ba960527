package work

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/chat"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

func reviewOf(v store.View, actor auth.Actor, id string) (api.ReviewRequest, error) {
	request, err := v.ReviewRequestOf(readerOf(actor), id)
	return request.ReviewRequest, store.Explain(err, "You have no review request %.80q.", id)
}

// ReviewRequest finds one that the actor made or is to answer.
func (s *Service) ReviewRequest(ctx context.Context, actor auth.Actor, id string) (api.ReviewRequest, error) {
	return reviewOf(s.store.View(ctx), actor, id)
}

// ReviewRequests gives a page of those that the actor made or is to answer.
func (s *Service) ReviewRequests(ctx context.Context, actor auth.Actor, page Page) (list api.ReviewRequests, err error) {
	list.ReviewRequests, list.Next, err = reviewsIn(s.store.View(ctx), actor, page, "")
	return list, err
}

func reviewsIn(v store.View, actor auth.Actor, page Page, conversationID string) ([]api.ReviewRequest, string, error) {
	return paged(actor, page,
		func(l store.Listing) ([]store.ReviewRequest, error) { return v.ReviewRequests(l, conversationID) },
		func(r store.ReviewRequest) (api.ReviewRequest, int64) { return r.ReviewRequest, r.Number })
}

// RequestReview asks a person to look at an agent's changes. It replaces that agent's
// open request in the conversation, which was about an older state of the same folder.
func (s *Service) RequestReview(ctx context.Context, actor auth.Actor, in api.NewReviewRequest) (api.ReviewRequest, error) {
	request := api.ReviewRequest{ID: store.NewID("rev"), Status: api.ReviewOpen, Created: store.Now()}
	if actor.Kind != api.MemberAgent {
		return request, remote.Errorf(api.CodeForbidden, "Only an agent asks for a review. To comment on its changes, send it a message.")
	}
	if err := setText(&request.Summary, "A summary", in.Summary); err != nil || request.Summary == "" {
		return request, cmp.Or(err, badRequest("The summary is empty. Say what changed, and what the reviewer should look at."))
	}
	err := s.chat.Act(ctx, actor, func(c chat.Change) error {
		conversation, err := whereAgentWorks(c, in.Conversation)
		if err != nil {
			return err
		}
		reviewer, _ := chat.MemberIn(conversation, cmp.Or(in.Reviewer, c.Actor.Person))
		if reviewer.Kind != api.MemberPerson {
			return remote.Errorf(api.CodeNotFound, "%s has no person %.80q. Name one of its people as the reviewer.", conversation.Name, cmp.Or(in.Reviewer, c.Actor.Person))
		}
		agent, err := c.Agent(actor.ID)
		if err != nil {
			return err
		}
		if err := c.MayAsk(reviewer.ID, agent); err != nil {
			return remote.Errorf(api.CodeForbidden, "A verdict from %s would not reach you. %s", reviewer.Name, err)
		}
		request.Agent, request.Machine, request.Folder, request.Base = api.Ref{ID: agent.ID, Name: agent.Name}, agent.Machine, agent.Folder, agent.Base
		request.Conversation, request.Reviewer = refOf(conversation), api.Ref{ID: reviewer.ID, Name: reviewer.Name}
		return openReview(c, request)
	})
	return request, err
}

func openReview(c chat.Change, request api.ReviewRequest) error {
	earlier, _, err := reviewsIn(c.View, c.Actor, Page{Limit: 1}, request.Conversation.ID)
	if len(earlier) > 0 {
		earlier[0].Status = api.ReviewCancelled
		err = c.SaveReviewRequest(earlier[0])
	}
	if err != nil {
		return err
	}
	if err := c.Say(request.Conversation.ID, fmt.Sprintf("@%s, please review my changes.\n\n%s", request.Reviewer.Name, request.Summary)); err != nil {
		return err
	}
	return c.SaveReviewRequest(request)
}

// AnswerReview stores the reviewer's verdict, and sends it to the agent as their
// message. The same verdict again changes nothing.
func (s *Service) AnswerReview(ctx context.Context, actor auth.Actor, id string, verdict api.ReviewVerdict) (request api.ReviewRequest, err error) {
	if actor.Kind != api.MemberPerson {
		return request, auth.ErrAgent
	}
	if verdict.Status == api.ReviewChangesRequested && strings.TrimSpace(verdict.Text) == "" && len(verdict.Comments) == 0 {
		return request, badRequest("Say what should change: give a text, or comments on lines.")
	}
	err = s.chat.Act(ctx, actor, func(c chat.Change) error {
		request, err = reviewOf(c.View, actor, id)
		switch {
		case err != nil || request.Verdict != nil && sameVerdict(*request.Verdict, verdict):
			return err
		case request.Status != api.ReviewOpen:
			return errReviewClosed(request)
		}
		request.Status, request.Verdict = verdict.Status, &verdict
		if err := c.SaveReviewRequest(request); err != nil {
			return err
		}
		_, err := c.Ask(request.Conversation.ID, request.Agent.ID, verdictText(request))
		return err
	})
	return request, err
}

// CancelReview closes a request without a verdict, and wakes nobody.
func (s *Service) CancelReview(ctx context.Context, actor auth.Actor, id string) (request api.ReviewRequest, err error) {
	err = s.chat.Act(ctx, actor, func(c chat.Change) error {
		request, err = reviewOf(c.View, actor, id)
		switch {
		case err != nil || request.Status == api.ReviewCancelled:
			return err
		case request.Status != api.ReviewOpen:
			return errReviewClosed(request)
		}
		request.Status = api.ReviewCancelled
		return c.SaveReviewRequest(request)
	})
	return request, err
}

func errReviewClosed(request api.ReviewRequest) error {
	return remote.Errorf(api.CodeTooLate, "That review request is closed (%s). To say more, send a message.", request.Status)
}

func sameVerdict(a, b api.ReviewVerdict) bool {
	return a.Status == b.Status && a.Text == b.Text && slices.Equal(a.Comments, b.Comments)
}

// verdictText recalls what was asked, since the agent may have lost that by now.
func verdictText(request api.ReviewRequest) string {
	var b strings.Builder
	outcome := "approved"
	if request.Status == api.ReviewChangesRequested {
		outcome = "changes requested"
	}
	subject, _, _ := strings.Cut(request.Summary, "\n")
	fmt.Fprintf(&b, "@%s, my review of %.200q: %s.", request.Agent.Name, subject, outcome)
	if text := strings.TrimSpace(request.Verdict.Text); text != "" {
		b.WriteString("\n\n" + text)
	}
	for _, comment := range request.Verdict.Comments {
		fmt.Fprintf(&b, "\n\nIn %q", comment.Path)
		if comment.Line > 0 {
			fmt.Fprintf(&b, ", line %d", comment.Line)
		}
		if comment.Old {
			b.WriteString(" of the old version")
		}
		b.WriteString(":\n" + comment.Text)
	}
	return b.String()
}
