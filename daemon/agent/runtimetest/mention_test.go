//go:build e2e

package runtimetest

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/daemon/agent/modeltest"
	"github.com/agentteam/agentteam/daemon/prompt"
)

// Claude Code attaches what follows an @ without asking anyone.
func TestOnlyTheOwnerInPersonHasAFileAttached(t *testing.T) {
	each(t, func(r *rig) {
		r.start()
		for i, form := range []string{"@../%s", `@"../%s"`, "@x@/../../%s"} {
			name, content := fmt.Sprint("outside", i), fmt.Sprint("the text of file ", i)
			Append(r.T, filepath.Join(r.launch.Dir, "..", name), content+"\n")
			for _, guest := range []bool{true, false} {
				text := prompt.Turn(command.Delivery{Kind: api.Direct, Guest: guest, Message: api.Message{Text: "see " + fmt.Sprintf(form, name)}}, nil, "")
				if attached := r.play(r.unasked(), r.script(modeltest.Say("Noted.")), " "+text).told(content); attached == guest {
					r.Errorf("%q had the file attached: %t", text, attached)
				}
			}
		}
	}, "claude")
}
