package folder

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/agentteam/agentteam/internal/git/gittest"
)

func TestTheManualListsTheSecretNames(t *testing.T) {
	manual, err := os.ReadFile("../../docs/sharing.md")
	_, list, _ := strings.Cut(string(manual), "```text\n")
	list, _, _ = strings.Cut(list, "```")
	if !slices.Equal(strings.Fields(list), secretNames) {
		t.Errorf("it has %q, %v", list, err)
	}
}

func TestASecretNameIsKnownInAnySpelling(t *testing.T) {
	for name, want := range map[string]bool{
		".ENV": true, ".env. ": true, ".e\u200cnv": true, "a.\u212aey": true, ".\u017fsh": true, "id_rsa.pub": true, ".env.local~": true, //nolint:gocritic // Windows drops the space.
		".env.example": false, "environment": false, "key": false, ".gitignore": false,
	} {
		if isSecret(name) != want {
			t.Errorf("%q is secret: %t", name, !want)
		}
	}
}

// A disk that folds names has files that answer to a name which no listing gives. Here
// that is one made after the listing.
func TestWhatExistsUnderAnUnlistedNameIsHidden(t *testing.T) {
	dir := gittest.Repository(t, "listed", "")
	guest := New(Share{Dir: dir.Path}).ForGuest(t.Context())
	dir.Must(guest.CheckVisible("listed"))
	dir.Write("LISTED~1", "")
	if hidden, err := guest.Hidden("listed", "LISTED~1", "absent"); err != nil || len(hidden) != 1 || !hidden["LISTED~1"] {
		t.Errorf("hidden are %v, %v", hidden, err)
	}
}

func TestAGuestPagesThroughALargeDirectoryOutsideARepository(t *testing.T) {
	dir := gittest.New(t)
	dir.Write(".gitignore", "*[0-8]\n", ":(top)a\nb*", "")
	for i := range 3000 {
		dir.Write(fmt.Sprintf("a rather long name, so that the pipes to git fill up %d", i), "")
	}
	guest, seen := New(Share{Dir: dir.Path}).ForGuest(t.Context()), 0
	for cursor, more := "", true; more; more = cursor != "" {
		page, err := guest.List(t.Context(), "", cursor, 250)
		dir.Must(err)
		seen, cursor = seen+len(page.Entries), page.Next
	}
	if seen != 302 {
		t.Errorf("the guest saw %d entries", seen)
	}
}
