package remote

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
)

// Registry is the fixed set of endpoints that a server may ask for.
type Registry struct {
	descriptors []Descriptor
}

// NewRegistry checks each descriptor, and that none is given twice.
func NewRegistry(descriptors ...Descriptor) (*Registry, error) {
	r := &Registry{}
	for _, d := range descriptors {
		if err := d.validate(); err != nil {
			return nil, fmt.Errorf("endpoint %s: %w", d.Scope(), err)
		}
		if _, taken := r.Lookup(d.Scope()); taken {
			return nil, fmt.Errorf("endpoint %s is registered twice", d.Scope())
		}
		d.Timeout = cmp.Or(d.Timeout, DefaultTimeout)
		r.descriptors = append(r.descriptors, d)
	}
	return r, nil
}

// Descriptors returns the endpoints in the order given.
func (r *Registry) Descriptors() []Descriptor { return slices.Clone(r.descriptors) }

// Lookup finds one version of an endpoint.
func (r *Registry) Lookup(scope Scope) (*Descriptor, bool) {
	for i := range r.descriptors {
		if d := &r.descriptors[i]; d.Scope() == scope {
			return d, true
		}
	}
	return nil, false
}

// RegistryVersion is a digest of the endpoints that a daemon serves, in any
// order. Grants are bound to it, so that both ends of a link mean the same set.
func RegistryVersion(scopes []Scope) string {
	names := make([]string, len(scopes))
	for i, scope := range scopes {
		names[i] = scope.String()
	}
	slices.Sort(names)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", names))
	return fmt.Sprintf("%x", sum[:8])
}
