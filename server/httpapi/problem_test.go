package httpapi

import (
	"fmt"
	"os"
	"regexp"
	"testing"
)

func TestTheManualHasEveryCodeUnderItsStatus(t *testing.T) {
	manual, err := os.ReadFile("../../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	for code, status := range statuses {
		if !regexp.MustCompile(fmt.Sprintf("(?m)^[|] [^|]*%d[^|]*[|][^|]*`%s`", status, code)).Match(manual) {
			t.Errorf("docs/api.md has no row for %d %s", status, code)
		}
	}
}
