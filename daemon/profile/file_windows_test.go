package profile_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/daemon/profile"
)

func TestAFileIsReplacedOnceItsReaderHasClosedIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "daemon.json")
		if err := profile.WriteFile(path, []byte("old")); err != nil {
			t.Fatal(err)
		}
		reader, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer reader.Close()
		time.AfterFunc(100*time.Millisecond, func() { reader.Close() })
		err = profile.WriteFile(path, []byte("new"))
		if text, _ := os.ReadFile(path); err != nil || string(text) != "new" {
			t.Errorf("got %q, %v", text, err)
		}
	})
}
