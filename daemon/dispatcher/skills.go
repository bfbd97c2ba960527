package dispatcher

import (
	"context"
	"fmt"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/skill"
	"github.com/agentteam/agentteam/daemon/agent"
)

// skills are those of the profile and then those of the server, so that the machine's
// win a clash of names. The profile's are read for each turn, and an edit counts at once.
func (t *turn) skills() (all []agent.Skill) {
	var broken []string
	for _, dir := range t.team.machine.config.SkillDirs() {
		if folder, err := skill.Read(dir); err == nil {
			all = append(all, agent.SkillOf(folder))
		} else {
			broken = append(broken, fmt.Sprintf("The skill in %s, which the machine's profile names, is left out: %v", dir, err))
		}
	}
	t.noticeNew(&t.brokenSkills, broken)

	t.team.mu.Lock()
	defer t.team.mu.Unlock()
	for _, ref := range t.settings.Skills {
		all = append(all, agent.Skill{SkillRef: ref, Load: func(ctx context.Context) (api.SkillFolder, error) {
			return t.team.source.Skill(ctx, t.member.id, ref.Name)
		}})
	}
	return all
}
