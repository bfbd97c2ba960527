package server_test

import (
	"encoding/json"
	"testing"

	"github.com/agentteam/agentteam/api"
)

func TestLookingAtAMachinesActivityIsNoActivity(t *testing.T) {
	r := startWarm(t)
	r.get(filesRoute+"digits", api.OriginHeader, "background").want(t, 200, digits)
	for range 2 {
		var activity api.MachineActivity
		if err := json.Unmarshal([]byte(r.get("/api/v1/workspaces/default/machines/laptop/activity").body), &activity); err != nil {
			t.Fatal(err)
		}
		if requests := activity.Requests; !activity.Machine.Online || len(requests) != 1 || requests[0].Link != "session" || requests[0].Latency < requests[0].Assign {
			t.Errorf("got %+v", activity)
		}
	}
	r.wantLeases(0, 1)
}
