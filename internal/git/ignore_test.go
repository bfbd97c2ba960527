package git

import (
	"slices"
	"testing"

	"github.com/agentteam/agentteam/internal/git/gittest"
)

func TestATypedRuleCoversADecomposedNameOnMacOS(t *testing.T) {
	defer func(was bool) { composes = was }(composes)
	composes = true
	d := gittest.Repository(t, ".gitignore", "Vertr\u00e4ge\npaste\u0301d\n")
	checker, err := open(t, d).CheckIgnores(t.Context())
	d.Must(err)
	defer checker.Close()
	got, err := checker.Ignored([]string{"Vertra\u0308ge/a.pdf", "Vertr\u00e4ge", "paste\u0301d", "Antra\u0308ge"})
	if !slices.Equal(got, []bool{true, true, true, false}) {
		t.Errorf("got %v, %v", got, err)
	}
}
