package main

import (
	"os/exec"
	"strings"
	"testing"
)

// A top-level folder may import its own packages and those of a lower layer, so
// server and daemon never import each other.
var layers = map[string]int{
	"cmd": 7, "e2e": 7, "bench": 6, "server": 5, "daemon": 5, "web": 4, "internal": 4, "api": 3, "elastic": 2, "session": 1, "quictransport": 0,
}

func TestImportsPointDown(t *testing.T) {
	const module = "github.com/agentteam/agentteam/"
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	folderOf := func(path string) string {
		folder, _, _ := strings.Cut(strings.TrimPrefix(path, module), "/")
		return folder
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		from := folderOf(paths[0])
		if _, known := layers[from]; !known {
			t.Errorf("%s is in no layer", paths[0])
		}
		for _, path := range paths[1:] {
			if to := folderOf(path); strings.HasPrefix(path, module) && to != from && layers[to] >= layers[from] {
				t.Errorf("%s imports %s", paths[0], path)
			}
			if strings.Contains(path, "lestrrat-go/jwx") && paths[0] != module+"elastic/grant" {
				t.Errorf("%s imports jwx, which is for elastic/grant alone", paths[0])
			}
		}
	}
}
