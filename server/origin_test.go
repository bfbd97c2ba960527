package server_test

import (
	"testing"

	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server"
	"github.com/agentteam/agentteam/server/store"
)

// warmRig counts the warm pool's decisions, which are made before a request is answered.
type warmRig struct {
	*rig
	reader *sdkmetric.ManualReader
}

func startWarm(t *testing.T) warmRig {
	reader := sdkmetric.NewManualReader()
	r := start(t, server.Config{Meter: sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader))})
	r.connectLaptop()
	return warmRig{r, reader}
}

func (r warmRig) events(name string) (n int64) {
	var all metricdata.ResourceMetrics
	if err := r.reader.Collect(r.t.Context(), &all); err != nil {
		r.t.Fatal(err)
	}
	for _, scope := range all.ScopeMetrics {
		for _, m := range scope.Metrics {
			if m.Name != "agentteam.warm.events" {
				continue
			}
			for _, point := range m.Data.(metricdata.Sum[int64]).DataPoints {
				if event, _ := point.Attributes.Value("warm_event"); event.AsString() == name {
					n += point.Value
				}
			}
		}
	}
	return n
}

func (r warmRig) wantLeases(refreshed, skipped int64) {
	r.t.Helper()
	if got, gotSkipped := r.events("lease_refreshed"), r.events("skipped_background"); got != refreshed || gotSkipped != skipped {
		r.t.Errorf("%d leases refreshed and %d requests skipped, want %d and %d", got, gotSkipped, refreshed, skipped)
	}
}

func (r warmRig) awaitWarmRead() {
	r.t.Helper()
	eventually(r.t, "a read takes a warm link", func() bool { return r.get(filesRoute+"digits").link() == "warm" })
}

func TestOriginUserInteractiveAPIRequestRefreshesLease(t *testing.T) {
	r := startWarm(t)
	r.get(filesRoute+"digits").want(t, 200, digits)
	r.get(folderRoute + "/tree")
	r.wantLeases(2, 0)
	r.awaitWarmRead()
}

func TestOriginBackgroundHeaderDoesNotCreateOrRefreshLease(t *testing.T) {
	r := startWarm(t)
	r.get(filesRoute+"digits", api.OriginHeader, "background").want(t, 200, digits)
	r.wantLeases(0, 1)
	if links := r.machine().WarmLinks; links != 0 {
		t.Errorf("%d warm links", links)
	}
	r.get(filesRoute + "digits")
	r.get(filesRoute+"digits", api.OriginHeader, "background")
	r.wantLeases(1, 2)
}

func TestOriginOfServiceTokenIsBackgroundWhateverItClaims(t *testing.T) {
	r := startWarm(t)
	r.token = must(r.data.Token(t.Context(), store.ServiceToken))
	r.get(filesRoute+"digits").want(t, 200, digits)
	r.get(filesRoute+"digits", api.OriginHeader, "user_interactive").want(t, 200, digits)
	r.wantLeases(0, 2)
}

func TestOriginSystemInternalCannotBeClaimedAndCreatesNoLease(t *testing.T) {
	r := startWarm(t)
	r.get(filesRoute+"digits", api.OriginHeader, "system_internal").wantProblem(t, 400, "BAD_REQUEST")
	r.wantLeases(0, 0)
}

func TestOriginIsMarkedOnlyAfterAuthorization(t *testing.T) {
	r := startWarm(t)
	r.get(filesRoute+"digits", "Authorization", "Bearer att_wrong", api.OriginHeader, "user_interactive").wantProblem(t, 401, "UNAUTHENTICATED")
	r.get("/api/v1/workspaces/other/machines/laptop/folders").wantProblem(t, 404, "NOT_FOUND")
	r.wantLeases(0, 0)
}

func TestOriginDoesNotLeakIntoTheNextRequestOfAConnection(t *testing.T) {
	r := startWarm(t)
	r.get(filesRoute + "digits")
	r.token = must(r.data.Token(t.Context(), store.ServiceToken))
	r.get(filesRoute + "digits")
	r.wantLeases(1, 1)
}

func TestOriginUserInteractiveOnAnEndpointThatIsNotWarmRefreshesLeaseButKeepsItsRoute(t *testing.T) {
	r := startWarm(t)
	r.awaitWarmRead()
	before := r.events("lease_refreshed")
	if link := r.get(machinesRoute + "/laptop/folders").link(); link != "session" {
		t.Errorf("it took a %q link", link)
	}
	r.wantLeases(before+1, 0)
}

func TestAScheduleThatFiresWarmsNoLink(t *testing.T) {
	r, ctx := startWarm(t), t.Context()
	person := r.client()
	r.token = must(r.data.Token(ctx, store.ServiceToken))
	must(r.client().CreateAgent(ctx, api.NewAgent{Name: "fixer", Machine: "laptop", Runtime: "claude"}))
	id := must(person.CreateSchedule(ctx, api.NewSchedule{Agent: "fixer", Text: "now", At: "1ms"})).ID
	eventually(t, "it has run", func() bool { return must(person.Schedule(ctx, id)).Status == api.ScheduleDone })
	if leases, links := r.events("lease_refreshed"), r.machine().WarmLinks; leases != 0 || links != 0 {
		t.Errorf("%d leases and %d warm links", leases, links)
	}
}

func TestDownloadDialsALinkOfItsOwn(t *testing.T) {
	r := startWarm(t)
	if link := r.get(filesRoute+"digits?download=1", api.OriginHeader, "background").want(t, 200, digits).link(); link != "demand" {
		t.Errorf("it took a %q link", link)
	}
}

func TestEmergencyDisableDrainsARunningServerAndOutlastsARestart(t *testing.T) {
	r := startWarm(t)
	r.awaitWarmRead()
	operator := r.operator()
	if err := operator.SetWarmPool(t.Context(), false); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the warm links are gone", func() bool { return r.machine().WarmLinks == 0 })

	r.stop()
	r.serve()
	before := r.events("lease_refreshed")
	if link := r.get(filesRoute+"digits").want(t, 200, digits).link(); link != "session" {
		t.Errorf("a read took a %q link", link)
	}
	r.wantLeases(before, 0)

	if err := operator.SetWarmPool(t.Context(), true); err != nil {
		t.Fatal(err)
	}
	r.awaitWarmRead()
}
