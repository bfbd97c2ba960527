package memory

import (
	_ "embed" // the skill
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
)

//go:embed SKILL.md
var manifest string

var maintenance = sync.OnceValue(func() agent.Skill { return agent.BuiltinSkill(manifest) })

// Equip tells a launch of those Memories that the agent may use for the person who began
// the turn, which also puts them in its fingerprint.
func (k *Keeper) Equip(server, agentID, person string, launch agent.Launch) agent.Launch {
	clones := slices.DeleteFunc(k.clones(server, agentID), func(c *clone) bool { return c.accessFor(person) == "" })
	if len(clones) == 0 {
		return launch
	}
	var text strings.Builder
	text.WriteString("\n\nYou have these Memories: notes that outlast this conversation, which others share. Search them before you work something out anew.")
	for _, c := range clones {
		b, kind := c.binding.Load(), "read-only"
		if c.accessFor(person) == api.MemoryWrite {
			kind = "read and write"
		}
		fmt.Fprintf(&text, "\n- %s (%s; its files are in %s) %s", b.Name, kind, c.tree.dir, b.Description)
	}
	launch.Instructions += strings.TrimRight(text.String(), " ")
	launch.Skills = append(slices.Clip(launch.Skills), maintenance())
	return launch
}
