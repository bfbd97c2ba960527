package profile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAPathIsSpelledAsItIsListed(t *testing.T) {
	top := t.TempDir()
	want := filepath.Join(top, "U\u0308bung", "app")
	if err := os.MkdirAll(want, 0o700); err != nil {
		t.Fatal(err)
	}
	if got := asListed(filepath.Join(top, "\u00fcbung", "app")); got != want {
		t.Errorf("got %q", got)
	}
}
