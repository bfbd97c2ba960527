package elastic

import (
	"fmt"
	"slices"

	"github.com/agentteam/agentteam/session/remote"
)

// Profile is the set of endpoints that a warm link may carry.
type Profile struct {
	Name   string
	Scopes []remote.Scope
}

// BuildProfile selects the endpoints whose descriptors ask to be in the profile.
//
// It walks the registry so that there is no second list to fall out of step with
// the descriptors. Destructive endpoints stay out: a link that has sat idle may be
// dead without anyone knowing, and only a request that can be repeated can afford
// to find that out.
func BuildProfile(name string, descriptors []remote.Descriptor) (Profile, error) {
	profile := Profile{Name: name}
	for _, d := range descriptors {
		if !d.Warm.Eligible || d.Warm.Profile != name {
			continue
		}
		if !d.SafeRetry || d.Warm.Safety != remote.ReadOnly && d.Warm.Safety != remote.Idempotent {
			return Profile{}, fmt.Errorf("endpoint %s cannot be in the warm profile: it is not safe to repeat", d.Scope())
		}
		profile.Scopes = append(profile.Scopes, d.Scope())
	}
	return profile, nil
}

// among returns the part of the profile that a daemon serves.
func (p Profile) among(served []remote.Scope) []remote.Scope {
	return slices.DeleteFunc(slices.Clone(p.Scopes), func(s remote.Scope) bool { return !slices.Contains(served, s) })
}
