package control

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentteam/agentteam/daemon/profile"
)

const apiVersion = 2

// Process tells a process from any later one that gets its PID.
type Process struct {
	PID int `json:"pid"`
	// Start is opaque, and does not change when the clock is set.
	Start string `json:"start"`
}

func (p Process) alive() bool {
	start, err := processStart(p.PID)
	return err == nil && start == p.Start
}

func processOf(pid int) (Process, error) {
	start, err := processStart(pid)
	if err != nil {
		return Process{}, fmt.Errorf("identify process %d: %w", pid, err)
	}
	return Process{pid, start}, nil
}

// Identity is what a daemon says of itself, in its receipt and when asked.
type Identity struct {
	APIVersion int     `json:"api_version"`
	Instance   string  `json:"instance"`
	Version    string  `json:"version"`
	Process    Process `json:"process"`
	Owner      Owner   `json:"owner"`
}

type receipt struct {
	Identity
	URL        string `json:"url"`
	Capability string `json:"capability"`
}

func receiptPath(home string) string { return filepath.Join(home, "daemon.json") }

func (r *receipt) write(home string) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return profile.WriteFile(receiptPath(home), append(text, '\n'))
}

func readReceipt(home string) (receipt, error) {
	var r receipt
	text, err := os.ReadFile(receiptPath(home))
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(text, &r); err != nil {
		return r, err
	}
	// The capability goes to this address, so it must be one that no resolver decides.
	host, plain := strings.CutPrefix(r.URL, "http://")
	if address, err := netip.ParseAddrPort(host); err != nil || !plain || !address.Addr().IsLoopback() {
		return r, errors.New("the receipt's address is not on loopback")
	}
	return r, nil
}
