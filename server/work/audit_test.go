package work_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/api"
)

// The rig has nothing that writes the trail later, as a server that is killed has not.
func TestAChangeOfRightsIsInTheTrailWhenItIsAnswered(t *testing.T) {
	r := start(t)
	r.agent("fixer")
	r.person("guest")
	wantStored := func(operation string, err error) {
		t.Helper()
		check(err)
		entries := must(r.store.View(r.ctx).Audit(r.admin.Actor.Workspace+r.admin.ID, strings.Repeat("f", 24), 10))
		if !slices.ContainsFunc(entries, func(e api.AuditEntry) bool { return e.Operation == operation }) {
			t.Errorf("%s was answered, and is not stored", operation)
		}
	}
	wantStored("open-agent", errOf(r.admin.OpenAgent(r.ctx, "fixer", "guest", api.AccessTalk)))
	wantStored("set-role", errOf(r.admin.SetRole(r.ctx, "guest", api.RoleOwner)))
}
