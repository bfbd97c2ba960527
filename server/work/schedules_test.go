package work_test

import (
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/server/work"
	"github.com/agentteam/agentteam/session/remote"
)

// awaitEnd is for a database that no fake clock reaches.
func (r *rig) awaitEnd(id string) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !must(r.admin.Schedule(r.ctx, id)).Next.IsZero(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatal("the schedule did not fire")
		}
	}
}

func TestNodesThatShareADatabaseFireEachRunOnce(t *testing.T) {
	r := start(t)
	fixer := r.agent("fixer")
	var schedules []api.Schedule
	for range 10 {
		schedules = append(schedules, must(r.admin.CreateSchedule(r.ctx, api.NewSchedule{Agent: "fixer", Text: "now", At: "1ms"})))
	}
	stops := []func(){r.run(r.work), r.run(work.New(r.store, r.chat, r.logger)), r.run(work.New(r.store, r.chat, r.logger))}
	for _, schedule := range schedules {
		r.awaitEnd(schedule.ID)
	}
	for _, stop := range stops {
		stop()
	}
	if turns := r.waiting(fixer); len(turns) != len(schedules) {
		t.Errorf("%d schedules made %d turns", len(schedules), len(turns))
	}
	must(r.admin.CancelSchedule(r.ctx, schedules[0].ID))
	if left := r.finish(fixer); len(left) != len(schedules)-1 {
		t.Errorf("cancelling left %d turns waiting", len(left))
	}
	wantCode(t, api.CodeTooLate, errOf(r.admin.CancelSchedule(r.ctx, schedules[1].ID)), errOf(r.admin.ApproveSchedule(r.ctx, schedules[0].ID)))
}

func TestWhoMayDoWhatToASchedule(t *testing.T) {
	r := start(t)
	ctx, fixer, tester, other := r.ctx, r.agent("fixer"), r.agent("tester"), r.person("other")
	program := r.signIn(must(r.store.FirstUser(ctx)), store.ServiceToken)
	r.channel("team", "fixer", "tester", "other")
	own := must(fixer.CreateSchedule(ctx, api.NewSchedule{Text: "check", Cron: "@hourly", Conversation: "team"}))
	given := must(r.admin.CreateSchedule(ctx, api.NewSchedule{Agent: "fixer", Text: "report", Cron: "@daily"}))
	if waiting := must(r.admin.Inbox(ctx)).Schedules; len(waiting) != 1 || waiting[0].ID != own.ID || given.Status != api.ScheduleActive {
		t.Errorf("the inbox has %+v", waiting)
	}
	wantCode(t, api.CodeForbidden, errOf(fixer.ApproveSchedule(ctx, own.ID)), errOf(program.ApproveSchedule(ctx, own.ID)), errOf(fixer.CancelSchedule(ctx, given.ID)),
		errOf(fixer.CreateSchedule(ctx, api.NewSchedule{Agent: "tester", Conversation: "team", Text: "x", Cron: "@daily"})),
		errOf(other.CreateSchedule(ctx, api.NewSchedule{Agent: "fixer", Conversation: "team", Text: "x", Cron: "@daily"})))
	wantCode(t, api.CodeNotFound, errOf(other.ApproveSchedule(ctx, own.ID)), errOf(tester.CancelSchedule(ctx, own.ID)))
	if len(must(tester.Schedules(ctx, client.Listing{})).Schedules)+len(r.events(other, api.EventSchedule)) != 0 || len(r.events(r.admin, api.EventSchedule)) != 2 {
		t.Error("the schedules are not their owner's alone")
	}

	must(r.admin.RemoveMember(ctx, "team", "fixer"))
	if left := must(r.admin.Schedules(ctx, client.Listing{})).Schedules; len(left) != 1 || left[0].ID != given.ID {
		t.Errorf("the agent left the channel, and these remain: %+v", left)
	}
	check(r.chat.RemoveAgent(ctx, r.admin.Actor, "fixer"))
	if given = must(r.admin.Schedule(ctx, given.ID)); given.Status != api.ScheduleCancelled || !given.Next.IsZero() {
		t.Errorf("a removed agent's schedule is %+v", given)
	}

	for want, bad := range map[string]api.NewSchedule{
		"expected exactly 5 fields": {Cron: "0 9 * *"},
		"above maximum (59)":        {Cron: "61 * * * *"},
		"never comes":               {Cron: "0 0 30 2 *"},
		"no times of day":           {Cron: "@every 1s"},
		"no cron line":              {Cron: "TZ=UTC"},
		"no time zone \"Mars":       {Cron: "@daily", TimeZone: "Mars/Olympus"},
		"no time zone \"Local":      {Cron: "@daily", TimeZone: "Local"},
		"is no time":                {At: "tomorrow"},
		"has passed":                {At: "2001-01-01 09:00"},
		"skip":                      {At: "2099-03-29 02:30", TimeZone: "Europe/Berlin"},
		"either":                    {At: "1h", Cron: "@daily"},
	} {
		bad.Agent, bad.Text = "tester", "x"
		_, err := r.admin.CreateSchedule(ctx, bad)
		if wantCode(t, remote.CodeBadRequest, err); err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %q, without %q", bad, err, want)
		}
	}
	once := must(r.admin.CreateSchedule(ctx, api.NewSchedule{Agent: "tester", Text: "x", At: " 2099-07-01t09:00 ", TimeZone: "Europe/Berlin"}))
	if want := time.Date(2099, 7, 1, 7, 0, 0, 0, time.UTC); !once.Next.Equal(want) {
		t.Errorf("it runs at %v, want %v", once.Next, want)
	}
}
