package chat

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

var errNoGrant = remote.Errorf(api.CodeForbidden,
	`A service token cannot allow what an agent asks, or let it act without asking. Sign in with "agentteam login", or use a personal token.`)

func approvalOf(v store.View, actor auth.Actor, id string) (api.Approval, error) {
	if err := actor.OnlyPeople(); err != nil {
		return api.Approval{}, err
	}
	approval, err := v.ApprovalOf(actor.ID, actor.Workspace, id)
	return approval, store.Explain(err, "No request %.80q is yours to answer.", id)
}

// Approval finds a request of an agent that the actor owns, or is an approver of.
func (s *Service) Approval(ctx context.Context, actor auth.Actor, id string) (api.Approval, error) {
	return approvalOf(s.store.View(ctx), actor, id)
}

// Approvals lists what waits for the actor's decision: of one agent, or with "" of all.
func (s *Service) Approvals(ctx context.Context, actor auth.Actor, agentRef string) (api.Approvals, error) {
	if err := actor.OnlyPeople(); err != nil {
		return api.Approvals{}, err
	}
	v := s.store.View(ctx)
	open, err := v.OpenApprovals(actor.ID, actor.Workspace)
	if err != nil || agentRef == "" {
		return api.Approvals{Approvals: open}, err
	}
	agent, err := reachableAgent(v, actor, agentRef)
	return api.Approvals{Approvals: slices.DeleteFunc(open, func(a api.Approval) bool { return a.Agent.ID != agent.ID })}, err
}

// Decide answers a request. The answer is kept until the machine has acknowledged it.
func (s *Service) Decide(ctx context.Context, actor auth.Actor, id string, decision api.Decision) (approval api.Approval, err error) {
	if actor.Service && decision.Allowed() {
		return approval, errNoGrant
	}
	encoded, err := json.Marshal(decision)
	if err != nil {
		return approval, err
	}
	if len(encoded) > api.MaxMessage {
		return approval, remote.Errorf(remote.CodeTooLarge, "A decision may have %d KiB. Send the rest as an attachment.", api.MaxMessage>>10)
	}
	err = s.update(ctx, actor.Workspace, func(c *change) error {
		if approval, err = approvalOf(c.View, actor, id); err != nil {
			return err
		}
		questions := len(approval.Request.Questions)
		switch {
		case approval.Status == api.ApprovalClosed:
			return remote.Errorf(api.CodeTooLate, "%s no longer waits for that answer. If its turn has ended, send the message again.", approval.Agent.Name)
		case approval.Status == api.ApprovalDecided && sameDecision(*approval.Decision, decision):
			return nil
		case approval.Status == api.ApprovalDecided:
			return remote.Errorf(api.CodeTooLate, "That request was already answered with %q. Interrupt the turn to stop it.", approval.Decision.Verdict)
		case decision.Allowed() && len(decision.Answers) != questions:
			return remote.Errorf(remote.CodeBadRequest, "The request has %d questions, and the decision %d answers. Give one for each, or deny it.", questions, len(decision.Answers))
		}
		turn, err := c.Turn(approval.Turn)
		if err != nil {
			return err
		}
		approval.Status, approval.Decision = api.ApprovalDecided, &decision
		if err := c.saveApproval(turn, approval); err != nil {
			return err
		}
		return c.queue(turn.MachineID, turn.Agent.ID, turn.ID, &store.Command{Answer: &command.Answer{Turn: turn.ID, Request: approval.Request.ID, Decision: decision}})
	})
	return approval, err
}

func sameDecision(a, b api.Decision) bool {
	return a.Verdict == b.Verdict && a.Reason == b.Reason && slices.EqualFunc(a.Answers, b.Answers, slices.Equal)
}

func (c *change) closeApprovals(turn store.Turn, which func(api.Approval) bool) error {
	open, err := c.OpenApprovalsIn(turn.Turn)
	for _, approval := range open {
		if approval.Status = api.ApprovalClosed; err == nil && which(approval) {
			err = c.saveApproval(turn, approval)
		}
	}
	return err
}

func (c *change) saveApproval(turn store.Turn, approval api.Approval) error {
	if err := c.SaveApproval(approval); err != nil {
		return err
	}
	grants, err := c.GrantsOn(store.Grant{Grant: api.Grant{Machine: api.Ref{ID: turn.MachineID}, Agent: &turn.Agent}})
	for _, grant := range grants {
		if err == nil && grant.Access == api.AccessApprove {
			err = c.PublishTo(approval.ID, store.Audience{Conversation: turn.Conversation, UserID: grant.Member.ID}, api.Event{Type: api.EventApproval, Approval: &approval})
		}
	}
	if err != nil {
		return err
	}
	return c.Publish(approval.ID, store.Audience{Conversation: turn.Conversation, UserID: turn.OwnerID}, api.Event{Type: api.EventApproval, Approval: &approval})
}
