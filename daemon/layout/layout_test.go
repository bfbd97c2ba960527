package layout

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
)

func write(path string, data []byte) error { return os.WriteFile(path, data, 0o600) }

func TestAHomeGoesForwardAndNeverBack(t *testing.T) {
	home, present := t.TempDir(), steps
	defer func() { steps = present }()
	if err := Upgrade(home, write); err != nil {
		t.Fatal(err)
	}
	var ran []string
	full := errors.New("the disk is full")
	steps = append(slices.Clone(present),
		func(string) error { ran = append(ran, "first"); return nil },
		func(string) error { ran = append(ran, "second"); return full })
	if err := Upgrade(home, write); !errors.Is(err, full) {
		t.Errorf("a step that fails gives %v", err)
	}
	full = nil
	if err := errors.Join(Upgrade(home, write), Upgrade(home, write)); err != nil || !slices.Equal(ran, []string{"first", "second", "second"}) {
		t.Errorf("ran %v: %v", ran, err)
	}
	steps = present
	for _, err := range []error{Check(home), Upgrade(home, write)} {
		if err == nil || !strings.Contains(err.Error(), "a newer agentteam wrote") {
			t.Errorf("the older release gives %v", err)
		}
	}
}

func TestTheFileAsPeopleSaveIt(t *testing.T) {
	for text, good := range map[string]bool{"\ufeff 1\r\n": true, "": false, "-1": false, "one": false} {
		home := t.TempDir()
		if err := errors.Join(write(path(home), []byte(text)), Check(home)); (err == nil) != good {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
