package store

import (
	"errors"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/session/remote"
)

// ErrNotFound says that no row matched.
var ErrNotFound = errors.New("not found")

// Explain turns [ErrNotFound] into a refusal that a caller may see, and leaves any other error.
func Explain(err error, format string, args ...any) error {
	if errors.Is(err, ErrNotFound) {
		return remote.Errorf(api.CodeNotFound, format, args...)
	}
	return err
}
