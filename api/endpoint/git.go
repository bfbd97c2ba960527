package endpoint

import "github.com/agentteam/agentteam/session/remote"

// The codes of endpoints that run git.
const (
	// CodeGitMissing is a machine with no git, or with one that is too old.
	CodeGitMissing remote.Code = "GIT_MISSING"
	// CodeGitFailed is a repository that git cannot or will not read.
	CodeGitFailed remote.Code = "GIT_FAILED"
)
