// Package fleet runs thousands of idle daemons in a few processes.
//
// Each has a machine key, a socket and a [session.Client] of its own, so the server
// holds what it would hold for a real one. None has folders or agents.
package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/agentteam/agentteam/bench/line"
	"github.com/agentteam/agentteam/bench/rig"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/server"
)

const (
	// ordersVariable names the file that makes a process part of a fleet.
	ordersVariable = "AGENTTEAM_BENCH_FLEET"
	// perProcess leaves each daemon several descriptors, for the carriers that it races.
	perProcess = 5000
)

type orders struct {
	URL, Pin string
	Carrier  quictransport.Carrier
	Keys     []string
}

// Fleet is the processes that hold the daemons.
type Fleet []*rig.Process

// Start enrols size machines and has them connect. The program must call [Main] first of all.
func Start(ctx context.Context, to *rig.Server, host *line.Host, carrier string, size int) (fleet Fleet, err error) {
	pin, keys, err := enrol(ctx, filepath.Join(to.Config.Dir, "data"), size)
	if err != nil {
		return nil, err
	}
	for share := range slices.Chunk(keys, perProcess) {
		path := filepath.Join(to.Config.Dir, fmt.Sprint("fleet", len(fleet)+1))
		text, _ := json.Marshal(orders{"https://" + to.Listen, pin, quictransport.Carrier(carrier), share}) // Strings cannot fail.
		if err := os.WriteFile(path+".json", text, 0o600); err != nil {
			fleet.Close()
			return nil, err
		}
		process, err := rig.StartExtra(host, ordersVariable+"="+path+".json", path+".log")
		if err != nil {
			fleet.Close()
			return nil, err
		}
		fleet = append(fleet, process)
	}
	return fleet, nil
}

func enrol(ctx context.Context, dir string, size int) (pin string, keys []string, err error) {
	data, err := server.OpenData(ctx, dir)
	if err != nil {
		return "", nil, err
	}
	defer data.Close()
	keys = make([]string, size)
	for i := 0; i < size && err == nil; i++ {
		keys[i], err = data.MachineKey(ctx, fmt.Sprint("idle", i+1))
	}
	return data.Pin().String(), keys, err
}

// Close ends the processes.
func (f Fleet) Close() {
	for _, process := range f {
		process.Kill()
	}
}
