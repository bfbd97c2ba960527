//go:build !e2e

package work_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/work"
)

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestRunsComeOnTimeAndMissedOnesCollapse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		fixer, stop := r.agent("fixer"), r.run(r.work)
		pass(7 * time.Second)
		schedule := must(r.admin.CreateSchedule(r.ctx, api.NewSchedule{Agent: "fixer", Text: "/reset", Cron: "*/5 * * * *"}))
		pass(time.Until(schedule.Next) - time.Millisecond)
		r.wantNone(fixer)
		pass(time.Millisecond)
		r.wantOne(fixer, "a schedule that admin made", "/reset")

		pass(22 * time.Minute) // while the machine is offline
		r.wantOne(fixer)

		stop()
		pass(48 * time.Hour)
		r.run(work.New(r.store, r.chat, r.logger))
		pass(0)
		r.wantOne(fixer)
		pass(3*time.Minute - time.Second)
		r.wantNone(fixer)
		pass(time.Second)
		r.wantOne(fixer)

		must(r.admin.CancelSchedule(r.ctx, schedule.ID))
		pass(10 * time.Minute)
		r.wantNone(fixer)

		// The node that runs is not the one that is asked.
		must(r.admin.CreateSchedule(r.ctx, api.NewSchedule{Agent: "fixer", Text: "elsewhere", At: "1s"}))
		pass(30 * time.Second)
		r.wantOne(fixer, "elsewhere")
	})
}

func TestAnAgentsScheduleWaitsForItsOwner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		fixer := r.agent("fixer")
		r.run(r.work)
		once := must(fixer.CreateSchedule(r.ctx, api.NewSchedule{Text: "once", At: "1m"}))
		hourly := must(fixer.CreateSchedule(r.ctx, api.NewSchedule{Text: "again", Cron: "@hourly"}))
		pass(70 * time.Minute)
		r.wantNone(fixer)
		must(r.admin.ApproveSchedule(r.ctx, hourly.ID))
		must(r.admin.ApproveSchedule(r.ctx, once.ID))
		pass(0)
		r.wantOne(fixer, "once")
		pass(50 * time.Minute)
		r.wantOne(fixer, "again")
		if once = must(fixer.Schedule(r.ctx, once.ID)); once.Status != api.ScheduleDone {
			t.Errorf("after its run it is %s", once.Status)
		}
	})
}
