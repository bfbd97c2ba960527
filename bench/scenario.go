package bench

import (
	"context"

	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/report"
)

// scenario is one case: its conditions, how it is measured and what it must show.
type scenario struct {
	name, number, title string
	networks            []network
	files               []file // beside smallFile
	blockUDP            bool
	loss                float64

	// carriers are the ways in which we run; by default only auto.
	carriers []string
	// needsAuto says that the case makes no sense on a forced carrier.
	needsAuto bool
	// machines is how many daemons we need, if several.
	machines int
	// cold leaves out the clicks that would open warm links beforehand.
	cold bool
	// withPeers says that the peers run too. If peersAsIn names a case that has
	// been measured, the figures of its peers on TCP hold here as well.
	withPeers bool
	peersAsIn string

	// busy is how much uplink the peers may fill at once, each on its own line,
	// before they disturb each other on two cores. We then run alone and first.
	// 0 is for light cases, in which all contenders run side by side.
	busy int64
	// waits marks a case that mostly waits, and is timed in seconds. All such run side by side.
	waits bool

	// plan returns the columns and targets. It may read the files.
	plan    func(network) ([]report.Column, []report.Target)
	measure func(context.Context, *trial) error
}

// alone, as a scenario's busy, runs one contender at a time.
const alone = 1

var (
	onHome      = []network{home}
	onLoopback  = []network{loopback}
	allCarriers = []string{auto, websocket, http2}
	bothKinds   = []string{auto, websocket}
)

// scenarios are in the order in which they are shown.
var scenarios = []*scenario{
	{
		name: "idle", number: "1", title: "A small file on an idle line",
		networks: onHome, carriers: allCarriers, withPeers: true, plan: planIdle, measure: measureIdle,
	},
	{
		name: "busy", number: "2", title: "A small file beside two downloads",
		networks: emulated, files: []file{randomFile}, withPeers: true, busy: 120 * line.Mbit, plan: planBusy(1.18), measure: measureBusy,
	},
	{
		name: "busy-tcp", number: "3", title: "Beside two downloads, with UDP blocked",
		networks: onHome, files: []file{randomFile}, blockUDP: true, withPeers: true, peersAsIn: "busy", busy: 120 * line.Mbit,
		plan: planBusy(1.2), measure: measureBusy,
	},
	{
		name: "lossy", number: "4", title: "A small file at 1% loss",
		networks: onHome, loss: 0.01, withPeers: true, plan: planLossy, measure: measureLossy,
	},
	{
		name: "medium", number: "5", title: "256 KiB of source after a pause",
		networks: emulated, files: []file{mediumFile}, withPeers: true, plan: planMedium, measure: measureMedium,
	},
	{
		name: "large", number: "6", title: "8 MiB of source",
		networks: emulated, files: []file{sourceFile}, withPeers: true, busy: 60 * line.Mbit, plan: planLarge, measure: measureLarge(3),
	},
	{
		name: "large-lossy", number: "7", title: "8 MiB of source at 1% loss",
		networks: onHome, files: []file{sourceFile}, loss: 0.01, withPeers: true, busy: 80 * line.Mbit, plan: planLargeLossy, measure: measureLarge(5),
	},
	{
		name: "shared", number: "8", title: "A download beside someone else's upload",
		networks: onHome, files: []file{randomFile}, carriers: bothKinds, waits: true, plan: planShared, measure: measureShared,
	},
	{
		name: "requests", number: "9", title: "Small files for 32 clients",
		networks: onLoopback, carriers: bothKinds, withPeers: true, busy: alone, plan: planRequests, measure: measureRequests,
	},
	{
		name: "throughput", number: "10", title: "256 MiB of random bytes",
		networks: onLoopback, files: []file{randomFile}, carriers: bothKinds, withPeers: true, busy: alone, plan: planThroughput, measure: measureThroughput,
	},
	{
		name: "links", title: "A small file over each kind of link",
		networks: []network{home, loopback}, carriers: []string{quic, websocket, http2}, machines: 20, cold: true,
		plan: planLinks, measure: measureLinks,
	},
	{
		name: "agent", title: "A message to a running agent, and its output",
		networks: onHome, carriers: bothKinds, cold: true, busy: alone, plan: planAgent, measure: measureAgent,
	},
	{
		name: "gateway", title: "The desktop app's gateway beside a direct connection",
		networks: onLoopback, files: []file{randomFile}, carriers: bothKinds, busy: alone, plan: planGateway, measure: measureGateway,
	},
	{
		name: "memory", title: "Memory",
		networks: onLoopback, files: []file{randomFile, hugeFile}, cold: true, busy: alone, plan: planMemory, measure: measureMemory,
	},
	{
		name: "repository", title: "Review and recovery points in a repository of 50,000 files",
		networks: onLoopback, busy: alone, plan: planRepository, measure: measureRepository,
	},
	{
		name: "directory", title: "Pages of a directory of 100,000 entries",
		networks: onLoopback, busy: alone, plan: planDirectory, measure: measureDirectory,
	},
	{
		name: "notes", title: "Search in a Memory of 100 MB, beside rg",
		networks: onLoopback, cold: true, busy: alone, plan: planNotes, measure: measureNotes,
	},
	{
		name: "fleet", title: "A server with thousands of idle daemons",
		networks: onLoopback, busy: alone, plan: planFleet, measure: measureFleet,
	},
	{
		name: "strangers", title: "A server beset by connections without a credential",
		networks: []network{home, loopback}, busy: alone, plan: planStrangers, measure: measureStrangers,
	},
	{
		name: "growth", title: "Ten times the usual number of messages, agents, events and files",
		networks: onLoopback, cold: true, busy: alone, plan: planGrowth, measure: measureGrowth,
	},
	{
		name: "udp-cut", number: "11", title: "UDP is cut under a link in use",
		networks: onHome, needsAuto: true, waits: true, plan: planCut, measure: measureCut,
	},
	{
		name: "move", number: "12", title: "The desktop's address changes under a link in use",
		networks: onHome, carriers: allCarriers, waits: true, plan: planMove, measure: measureMove,
	},
	{
		name: "start", title: "The first read after the daemon starts, UDP blocked",
		networks: onHome, blockUDP: true, cold: true, waits: true, plan: planStart, measure: measureStart,
	},
	{
		name: "restart", title: "The daemon's return after the server's",
		networks: onHome, carriers: bothKinds, cold: true, waits: true, plan: planRestart, measure: measureRestart,
	},
}

// Columns that several cases share.
const (
	p50 = "p50"
	p99 = "p99"
)

func timeColumn(name string) report.Column { return report.Column{Name: name, Unit: "ms"} }

// roundTripColumn is a time that cannot be less than the line's round trip.
func roundTripColumn(name string, n network) report.Column {
	return report.Column{Name: name, Unit: "ms", Limit: millis(n.config.RTT)}
}

func ofLimit(column string, factor float64) report.Target {
	return report.Target{Column: column, Factor: factor, Of: report.Limit}
}

func ofBestPeer(column string, factor float64) report.Target {
	return report.Target{Column: column, Factor: factor, Of: report.BestPeer}
}
