//go:build e2e

package runtimetest

import (
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
)

// Starting a runtime costs up to three seconds of processor time, and a turn a small
// part of that. So what can hold in one process is tested in one, in order.

func (r *rig) startIn(mode api.Mode) {
	r.launch.Mode = mode
	r.addBridge()
	r.start()
}

// then stops at the first part that fails, since the next begins where that one ended.
func (r *rig) then(parts ...func(*rig)) {
	for _, part := range parts {
		if part(r); r.Failed() {
			return
		}
	}
}

func TestConversation(t *testing.T) {
	each(t, func(r *rig) {
		r.launch.Skills = []agent.Skill{skillOf("knit", "Makes a scarf.")}
		r.start()
		r.then(repliesAndCountsUsage, survivesModelError, resumesAfterDaemonRestart)
	})
}

func TestModeAsk(t *testing.T) {
	each(t, func(r *rig) {
		r.addBridge()
		r.then(hasOwnersSetupPlusOurs, isInterrupted, asksBeforeEditsAndCommands, tellsOfExpiredLoginAtOnce)
	})
}

func TestModeAcceptEditsWithAProvider(t *testing.T) {
	each(t, func(r *rig) {
		r.addProvider()
		r.startIn(api.ModeAcceptEdits)
		r.then(usesProvider, callsOurToolUnasked, acceptsOnlyEditsInTheFolder)
	})
}

func TestModeAllowAll(t *testing.T) {
	each(t, func(r *rig) {
		r.startIn(api.ModeAllowAll)
		r.then(allowsAll, callsOurToolUnasked, stillAsksQuestions, endsRunningCommandOnInterrupt, survivesBinaryAndHugeOutput, leavesNoGrandchild)
	})
}

func TestModePlan(t *testing.T) {
	each(t, func(r *rig) {
		r.startIn(api.ModePlan)
		r.then(callsOurToolUnasked, plansFirst, revisesRefusedPlan)
	})
}
