package work

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/chat"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// maxLiveSchedules bounds an agent's pending and active schedules.
const maxLiveSchedules = 100

func scheduleOf(v store.View, actor auth.Actor, id string) (api.Schedule, error) {
	schedule, err := v.ScheduleOf(readerOf(actor), id)
	return schedule.Schedule, store.Explain(err, "You have no schedule %.80q. List the schedules to see their IDs.", id)
}

// Schedule finds one that runs the actor, for the actor, or on one of their agents.
func (s *Service) Schedule(ctx context.Context, actor auth.Actor, id string) (api.Schedule, error) {
	return scheduleOf(s.store.View(ctx), actor, id)
}

// Schedules gives a page of those that [Service.Schedule] finds.
func (s *Service) Schedules(ctx context.Context, actor auth.Actor, page Page) (list api.Schedules, err error) {
	list.Schedules, list.Next, err = schedulesOf(s.store.View(ctx), actor, page, store.ScheduleFilter{})
	return list, err
}

func schedulesOf(v store.View, actor auth.Actor, page Page, filter store.ScheduleFilter) ([]api.Schedule, string, error) {
	return paged(actor, page,
		func(l store.Listing) ([]store.Schedule, error) { return v.Schedules(l, filter) },
		func(s store.Schedule) (api.Schedule, int64) { return s.Schedule, s.Number })
}

// CreateSchedule makes a schedule. A person's is active at once. An agent's would
// begin chains without end, so it waits for the owner's yes.
func (s *Service) CreateSchedule(ctx context.Context, actor auth.Actor, in api.NewSchedule) (api.Schedule, error) {
	schedule := api.Schedule{ID: store.NewID("sch"), Status: api.ScheduleActive, Creator: actor.Member, Created: store.Now()}
	if err := cmp.Or(setText(&schedule.Text, "A schedule's text", in.Text), setTimes(&schedule, in)); err != nil {
		return schedule, err
	}
	if schedule.Text == "" {
		return schedule, badRequest("The schedule has no text. Say what the agent is to do at that time.")
	}
	defer s.Reschedule()
	err := s.chat.Act(ctx, actor, func(c chat.Change) error {
		if err := aim(c, &schedule, in); err != nil {
			return err
		}
		if actor.Kind == api.MemberAgent {
			schedule.Status = api.SchedulePending
			text := fmt.Sprintf("If %s approves, I will be told this %s:\n\n%s", schedule.Owner.Name, timesOf(schedule), schedule.Text)
			if err := c.Say(schedule.Conversation.ID, text); err != nil {
				return err
			}
		}
		return c.SaveSchedule(&schedule)
	})
	return schedule, err
}

func setTimes(schedule *api.Schedule, in api.NewSchedule) error {
	zone, err := zoneOf(in.TimeZone)
	if err != nil {
		return err
	}
	schedule.TimeZone, schedule.Cron = zone.String(), strings.Join(strings.Fields(in.Cron), " ")
	switch once := strings.TrimSpace(in.At) != ""; {
	case once == (schedule.Cron != ""):
		return badRequest(`Give a schedule either "at", to run once, or "cron", to repeat.`)
	case once:
		schedule.At, err = parseTime(in.At, zone, schedule.Created)
		schedule.Next = schedule.At
	default:
		schedule.Next, err = runAfter(*schedule, schedule.Created)
	}
	return err
}

// runAfter is zero for a schedule that runs once.
func runAfter(schedule api.Schedule, after time.Time) (time.Time, error) {
	if schedule.Cron == "" {
		return time.Time{}, nil
	}
	calendar, err := parseCalendar(schedule.Cron, schedule.TimeZone)
	if err != nil {
		return time.Time{}, err
	}
	return calendar.next(after), nil
}

func timesOf(schedule api.Schedule) string {
	if schedule.Cron != "" {
		return fmt.Sprintf("by the cron line `%s` in %s", schedule.Cron, schedule.TimeZone)
	}
	at := schedule.At
	if zone, err := zoneOf(schedule.TimeZone); err == nil {
		at = at.In(zone)
	}
	return "once, at " + at.Format("2006-01-02 15:04 MST")
}

// aim settles whom a schedule wakes, where, and with whose rights.
func aim(c chat.Change, schedule *api.Schedule, in api.NewSchedule) error {
	conversation, member, err := targetOf(c, in)
	if err != nil {
		return err
	}
	person, found := chat.MemberIn(conversation, c.Actor.Person)
	if !found {
		return remote.Errorf(api.CodeForbidden, "The person that you work for is not in %s. Schedule it where they are.", conversation.Name)
	}
	agent, err := c.Agent(member.ID)
	if err != nil {
		return err
	}
	if err := c.MayAsk(person.ID, agent); err != nil {
		return err
	}
	schedule.Agent, schedule.Owner = api.Ref{ID: agent.ID, Name: agent.Name}, agent.Owner
	schedule.Conversation, schedule.Person = refOf(conversation), api.Ref{ID: person.ID, Name: person.Name}
	live, err := c.LiveSchedulesOf(agent.ID)
	if live >= maxLiveSchedules {
		return remote.Errorf(remote.CodeTooLarge, "%s has %d schedules, which is the limit. Cancel one first.", agent.Name, maxLiveSchedules)
	}
	return err
}

func targetOf(c chat.Change, in api.NewSchedule) (conversation api.Conversation, agent api.Member, err error) {
	if c.Actor.Kind == api.MemberAgent {
		conversation, err = whereAgentWorks(c, in.Conversation)
		if named, _ := chat.MemberIn(conversation, orSelf(c.Actor, cmp.Or(in.Agent, "me"))); err == nil && named.ID != c.Actor.ID {
			err = remote.Errorf(api.CodeForbidden, "An agent schedules only itself. Leave out the agent, or hand the other one a task.")
		}
		return conversation, c.Actor.Member, err
	}
	if in.Agent == "" {
		return conversation, agent, badRequest("Name the agent that the schedule is for.")
	}
	conversation, err = c.OpenConversation(cmp.Or(in.Conversation, in.Agent))
	if agent, _ = chat.MemberIn(conversation, in.Agent); err == nil && agent.Kind != api.MemberAgent {
		err = remote.Errorf(api.CodeNotFound, "%s has no agent %.80q. Name one of its agents.", conversation.Name, in.Agent)
	}
	return conversation, agent, err
}

// ApproveSchedule starts a pending schedule of one of the actor's agents. One that was
// to run once before now runs at once, and one that repeats at its next time.
func (s *Service) ApproveSchedule(ctx context.Context, actor auth.Actor, id string) (schedule api.Schedule, err error) {
	defer s.Reschedule()
	err = s.chat.Act(ctx, actor, func(c chat.Change) error {
		schedule, err = scheduleOf(c.View, actor, id)
		switch {
		case err != nil:
			return err
		case actor.ID != schedule.Owner.ID || actor.Service:
			return remote.Errorf(api.CodeForbidden, "Only the agent's owner, %s, may approve its schedule, and not with a service token.", schedule.Owner.Name)
		case schedule.Status == api.ScheduleCancelled:
			return remote.Errorf(api.CodeTooLate, "That schedule was cancelled. Make a new one.")
		case schedule.Status != api.SchedulePending:
			return nil
		}
		next, err := runAfter(schedule, store.Now())
		if err != nil {
			return err
		}
		schedule.Status, schedule.Next = api.ScheduleActive, cmp.Or(next, schedule.At)
		return c.SaveSchedule(&schedule)
	})
	return schedule, err
}

// CancelSchedule ends a schedule, and takes back a run of it that has not started.
func (s *Service) CancelSchedule(ctx context.Context, actor auth.Actor, id string) (schedule api.Schedule, err error) {
	err = s.chat.Act(ctx, actor, func(c chat.Change) error {
		if schedule, err = scheduleOf(c.View, actor, id); err != nil || schedule.Status == api.ScheduleCancelled {
			return err
		}
		if actor.Kind == api.MemberAgent && schedule.Creator.ID != actor.ID {
			return remote.Errorf(api.CodeForbidden, "An agent cancels only the schedules that it made. Ask %s.", schedule.Creator.Name)
		}
		waits, err := lastRunWaits(c.View, schedule)
		if waits {
			err = c.Withdraw(schedule.Turn)
		} else if err == nil && schedule.Status == api.ScheduleDone {
			err = remote.Errorf(api.CodeTooLate, "That schedule has had its last run. Interrupt the turn if it still runs.")
		}
		if err != nil {
			return err
		}
		schedule.Status, schedule.Detail = api.ScheduleCancelled, "Cancelled by "+actor.Name+"."
		return c.SaveSchedule(&schedule)
	})
	return schedule, err
}
