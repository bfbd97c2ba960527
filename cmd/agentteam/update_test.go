package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/agentteam/agentteam/internal/release/releasetest"
)

// asReleased is main, with what the linker gives a release taken from the environment.
func asReleased() {
	version = cmp.Or(os.Getenv("LINKED_VERSION"), version)
	releaseKey, releaseAddress = os.Getenv("LINKED_KEY"), os.Getenv("LINKED_ADDRESS")
	main()
}

func TestUpdate(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("its stand-in for a service manager is a systemctl")
	}
	program, err := exec.LookPath("agentteam")
	if err != nil {
		t.Fatal(err)
	}
	site := releasetest.New(t)
	files := releasetest.Files("2.0.0")
	files["agentteam"] = fmt.Sprintf("#!/bin/sh\nLINKED_VERSION=2.0.0 exec %s \"$@\"\n", shellWord(program))
	site.Publish("2.0.0", files)
	testscript.Run(t, scripts("testdata/update", "PROGRAM="+program, "SITE="+site.Address, "SITE_KEY="+string(site.Key)))
}
