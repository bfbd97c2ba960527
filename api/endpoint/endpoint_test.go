package endpoint

import (
	"maps"
	"slices"
	"testing"

	"github.com/agentteam/agentteam/session/remote"
)

type terms struct {
	policy               remote.LinkPolicy
	safety               remote.Safety
	safeRetry, resumable bool
	profile              string
}

// A change to this table changes what is retried, and what a link that nobody
// asked for may carry. It needs a change to the warm pool's spec too.
func TestDescriptorMetadataAndWarmProfileMembershipArePinnedTogether(t *testing.T) {
	want := map[string]terms{
		"agent.create@1": {remote.ElasticDemand, remote.NonIdempotent, false, false, ""},
		"agent.remove@1": {remote.ElasticDemand, remote.DemandOnly, false, false, ""},

		"runtime_access.trajectory_history@1": {remote.ElasticPreferred, remote.ReadOnly, true, false, remote.DefaultProfile},
		"runtime_access.trajectory_event@1":   {remote.SessionPreferred, remote.ReadOnly, true, false, ""},
		"runtime_access.usage@1":              {remote.SessionPreferred, remote.ReadOnly, true, false, ""},
		"runtime_access.launches@1":           {remote.SessionPreferred, remote.ReadOnly, true, false, ""},
		"machine.runtimes@1":                  {remote.SessionPreferred, remote.ReadOnly, true, false, ""},

		"workspace.list@1":  {remote.ElasticPreferred, remote.ReadOnly, true, false, remote.DefaultProfile},
		"workspace.read@1":  {remote.ElasticPreferred, remote.ReadOnly, true, true, remote.DefaultProfile},
		"machine.folders@1": {remote.SessionPreferred, remote.ReadOnly, true, false, ""},

		"review.summary@1": {remote.ElasticPreferred, remote.ReadOnly, true, false, remote.DefaultProfile},
		"review.files@1":   {remote.ElasticPreferred, remote.ReadOnly, true, false, remote.DefaultProfile},
		"review.diff@1":    {remote.ElasticPreferred, remote.ReadOnly, true, false, remote.DefaultProfile},

		"runtime_access.list_recovery_points@1":   {remote.SessionPreferred, remote.ReadOnly, true, false, ""},
		"runtime_access.preview_restore@1":        {remote.SessionPreferred, remote.ReadOnly, true, false, ""},
		"runtime_access.create_recovery_point@1":  {remote.ElasticDemand, remote.NonIdempotent, false, false, ""},
		"review.discard@1":                        {remote.ElasticDemand, remote.DemandOnly, false, false, ""},
		"runtime_access.restore_recovery_point@1": {remote.ElasticDemand, remote.DemandOnly, false, false, ""},

		"output_target.validate@1":     {remote.ElasticPreferred, remote.ReadOnly, true, false, remote.DefaultProfile},
		"machine.workspace.scan@1":     {remote.ElasticPreferred, remote.ReadOnly, true, false, remote.DefaultProfile},
		"workspace.archive@1":          {remote.SessionPreferred, remote.ReadOnly, true, false, ""},
		"workspace.search@1":           {remote.SessionPreferred, remote.ReadOnly, true, false, ""},
		"workspace.trash.list@1":       {remote.SessionPreferred, remote.ReadOnly, true, false, ""},
		"workspace.apply_seed_files@1": {remote.ElasticDemand, remote.DemandOnly, false, false, ""},
		"workspace.delete@1":           {remote.ElasticDemand, remote.DemandOnly, false, false, ""},
		"workspace.trash.restore@1":    {remote.ElasticDemand, remote.DemandOnly, false, false, ""},
		"workspace.trash.purge@1":      {remote.ElasticDemand, remote.DemandOnly, false, false, ""},
		"machine.workspace.delete@1":   {remote.ElasticDemand, remote.DemandOnly, false, false, ""},
	}
	got := map[string]terms{}
	for _, d := range Registry().Descriptors() {
		got[d.Scope().String()] = terms{d.Policy, d.Warm.Safety, d.SafeRetry, d.Resumable, d.Warm.Profile}
		if d.Warm.Eligible != (d.Warm.Profile != "") {
			t.Errorf("%s: eligible is %v, but its profile is %q", d.ID, d.Warm.Eligible, d.Warm.Profile)
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("the catalog is\n%v\nwant\n%v", got, want)
	}
}

func TestOnlyTheSpecifiedReadsMayBeWarm(t *testing.T) {
	specified := []string{
		"workspace.list", "workspace.read", "review.summary", "review.files", "review.diff",
		"output_target.validate", "machine.workspace.scan", "runtime_access.trajectory_history",
	}
	for _, d := range Registry().Descriptors() {
		if d.Warm.Eligible != slices.Contains(specified, d.ID) {
			t.Errorf("%s: eligible is %v, against the spec", d.ID, d.Warm.Eligible)
		}
		if d.Warm.Eligible && d.Warm.Safety != remote.ReadOnly {
			t.Errorf("%s is warm, but its safety is %s", d.ID, d.Warm.Safety)
		}
	}
}
