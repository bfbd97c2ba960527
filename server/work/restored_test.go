//go:build !e2e

package work_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
)

func TestARunThatWasDueBeforeARestoreIsNotMadeAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t)
		fixer := r.agent("fixer")
		once := must(r.admin.CreateSchedule(r.ctx, api.NewSchedule{Agent: "fixer", Text: "once", At: "1m"}))
		must(r.admin.CreateSchedule(r.ctx, api.NewSchedule{Agent: "fixer", Text: "hourly", Cron: "0 * * * *"}))
		pass(90 * time.Minute)
		check(r.store.Change(r.ctx, (*store.Tx).MarkRestored))
		r.run(r.work)
		pass(29 * time.Minute)
		r.wantNone(fixer)
		if once = must(r.admin.Schedule(r.ctx, once.ID)); once.Status != api.ScheduleCancelled || once.Detail == "" {
			t.Errorf("the one run is %+v", once)
		}
		pass(time.Minute)
		r.wantOne(fixer, "hourly")
	})
}
