package api

import "time"

// SkillRef names one version of a skill.
type SkillRef struct {
	Name        string `json:"name" example:"release-notes"`
	Description string `json:"description" doc:"What tells a model when to use it."`
	Version     string `json:"version" doc:"A digest of its files."`
}

// SkillFile is one file of a skill's folder.
type SkillFile struct {
	Path       string `json:"path" doc:"Below the folder, with slashes." example:"SKILL.md"`
	Content    []byte `json:"content" doc:"In base64."`
	Executable bool   `json:"executable,omitempty"`
}

// SkillFiles are all the files of a skill's folder.
type SkillFiles struct {
	Files []SkillFile `json:"files" nullable:"false"`
}

// SkillFolder is one version of a skill, whole.
type SkillFolder struct {
	SkillRef
	SkillFiles
}

// Skill is a workspace's skill, in its latest version.
type Skill struct {
	ID string `json:"id"`
	SkillRef
	Author  Ref       `json:"author" doc:"The only person who can change it."`
	Size    int64     `json:"size" doc:"The bytes of its files."`
	Updated time.Time `json:"updated"`
}

// Skills are a workspace's skills, by name.
type Skills struct {
	Skills []Skill `json:"skills" nullable:"false"`
}

// AgentSkill is the version of a skill that an agent runs with.
type AgentSkill struct {
	SkillRef
	Latest string `json:"latest,omitempty" doc:"The skill's latest version, which the agent takes when the skill is assigned again. Absent if the skill was deleted."`
}

// AgentSkills are an agent's skills, by name.
type AgentSkills struct {
	Skills []AgentSkill `json:"skills" nullable:"false"`
}
