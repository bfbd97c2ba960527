package work

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/chat"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	// longestSleep is how late a run can be that no timer here was set for: the host
	// was asleep, or the database failed.
	longestSleep = 30 * time.Second
	runsPerLook  = 100
)

// Run fires schedules until ctx ends. Every node may run it. It only stores messages
// and asks nothing of a machine, so it warms no link.
func (s *Service) Run(ctx context.Context) {
	for failing := false; ; {
		sleep, err := s.fireDue(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			s.logger.Error("schedules are held up", "error", err)
		}
		if failing = err != nil; failing {
			sleep = longestSleep
		}
		select {
		case <-time.After(sleep):
		case <-s.rescheduled:
		case <-ctx.Done():
			return
		}
	}
}

// Reschedule has the schedules looked at now.
func (s *Service) Reschedule() {
	select {
	case s.rescheduled <- struct{}{}:
	default:
	}
}

// fireDue returns how long it is until the next look.
func (s *Service) fireDue(ctx context.Context) (time.Duration, error) {
	runs, err := s.store.View(ctx).NextRuns(runsPerLook)
	if len(runs) == 0 {
		return longestSleep, err
	}
	if wait := time.Until(runs[0].At); wait > 0 {
		return min(wait, longestSleep), nil
	}
	for _, run := range runs {
		if time.Until(run.At) <= 0 {
			server := auth.Actor{Member: api.Member{Kind: api.MemberServer}, Workspace: run.Workspace}
			err = errors.Join(err, s.chat.Act(ctx, server, func(c chat.Change) error { return fire(c, run.Schedule) }))
		}
	}
	return 0, err
}

// fire stores a run together with the time of the next, so whoever comes second finds
// nothing due. That time is counted from now, which makes one run of all that were missed.
func fire(c chat.Change, id string) error {
	found, err := c.Schedule(id)
	schedule, now := found.Schedule, store.Now()
	if err != nil || schedule.Status != api.ScheduleActive || schedule.Next.After(now) {
		return err
	}
	restored, err := c.Restored()
	if err != nil {
		return err
	}
	// A run that was due before a restore may have been made after the backup.
	doubtful := schedule.Next.Before(restored)
	if schedule.Next, err = runAfter(schedule, now); err == nil && !doubtful {
		err = wake(c, &schedule, now)
	}
	switch {
	case err == nil && doubtful && schedule.Next.IsZero():
		schedule.Status, schedule.Detail = api.ScheduleCancelled, "The server was restored from a backup after this was due, so it may have run already."
	case remote.IsPublic(err):
		schedule.Status, schedule.Detail = api.ScheduleCancelled, "It could not run. "+err.Error()
	case err != nil:
		return err
	case schedule.Next.IsZero():
		schedule.Status = api.ScheduleDone
	}
	return c.SaveSchedule(&schedule)
}

// wake adds no run behind one that has not started, as while the machine is offline.
func wake(c chat.Change, schedule *api.Schedule, now time.Time) error {
	if waits, err := lastRunWaits(c.View, *schedule); err != nil || waits {
		return err
	}
	c.Actor.Person = schedule.Person.ID
	text := fmt.Sprintf("@%s, a schedule that %s made is due, %s:\n\n%s", schedule.Agent.Name, schedule.Creator.Name, timesOf(*schedule), schedule.Text)
	turn, err := c.Ask(schedule.Conversation.ID, schedule.Agent.ID, text)
	if err == nil {
		schedule.Last, schedule.Turn = now, turn.ID
	}
	return err
}

func lastRunWaits(v store.View, schedule api.Schedule) (bool, error) {
	if schedule.Turn == "" {
		return false, nil
	}
	turn, err := v.Turn(schedule.Turn)
	return turn.Status == api.TurnWaiting || turn.Status == api.TurnQueued, err
}
