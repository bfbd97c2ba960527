package tools

import (
	"context"
	"fmt"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

type requestReviewInput struct {
	Summary  string `json:"summary" doc:"What you changed"`
	Reviewer string `json:"reviewer,omitempty" doc:"Default: the person you work for"`
}

// The call does not wait. A person may take days, which would outlast a runtime's
// patience with a tool, its process, and the daemon.
var requestReview = Define("request_review", "Ask a person to review the changes in your folder. The verdict comes later, as a message.", Changes,
	func(ctx context.Context, call *Call, in requestReviewInput) (string, error) {
		request, err := call.Server.RequestReview(ctx, api.NewReviewRequest{Summary: in.Summary, Reviewer: memberRef(in.Reviewer), Conversation: call.Conversation.ID})
		return fmt.Sprintf("%s is asked (%s). End your turn and do not poll: the verdict starts a new one.", request.Reviewer.Name, request.ID), err
	})

type reviewEntry struct {
	ID       string                  `json:"id"`
	Reviewer string                  `json:"reviewer"`
	Summary  string                  `json:"summary"`
	Status   api.ReviewRequestStatus `json:"status"`
	Text     string                  `json:"text,omitempty"`
	Comments []api.LineComment       `json:"comments,omitempty"`
}

// Verdicts are long, and nearly always only the latest is wanted.
const reviewsPerPage = 3

var listReviews = Define("list_reviews", "List your review requests and their verdicts.", Reads, func(ctx context.Context, call *Call, _ struct{}) (string, error) {
	return page(func(ctx context.Context, call *Call, place string) ([]any, string, error) {
		found, err := call.Server.ReviewRequests(ctx, client.Listing{All: true, Cursor: place, Limit: reviewsPerPage})
		return entriesOf(found.ReviewRequests, func(r api.ReviewRequest) reviewEntry {
			entry := reviewEntry{ID: r.ID, Reviewer: r.Reviewer.Name, Summary: api.Shorten(r.Summary, maxFound), Status: r.Status}
			if r.Verdict != nil {
				entry.Text, entry.Comments = r.Verdict.Text, r.Verdict.Comments
			}
			return entry
		}), found.Next, err
	}).list(ctx, call, "")
})
