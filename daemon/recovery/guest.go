package recovery

import (
	"maps"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api/endpoint"
)

// visible keeps from a guest the points of other directories that had this one's path.
// The owner needs those to bring back a directory that was deleted.
func (s *Store) visible(points []Point) []Point {
	if !s.Folder.Guest() {
		return points
	}
	now := s.Folder.Identity()
	return slices.DeleteFunc(points, func(p Point) bool { return p.Directory != now })
}

// shown is a point as the store's caller may see it. A label can quote a message of any
// conversation, and the counts take in hidden files.
func (s *Store) shown(p Point) endpoint.Point {
	if s.Folder.Guest() {
		p.Label, p.Files, p.Skipped = "", 0, 0
	}
	return p.Point
}

// barred returns the paths that the store's caller may not change, of those that differ
// between a target and another state.
func (s *Store) barred(target, other manifest) (map[string]bool, error) {
	if !s.Folder.Guest() {
		return nil, nil
	}
	differing := map[string]bool{}
	for _, m := range []manifest{target, other} {
		for name, entry := range m.entries {
			switch {
			case target.entries[name] == other.entries[name]:
			case entry.isDirectory():
				differing[name+"/"] = true
			default:
				differing[name] = true
			}
		}
	}
	barred, err := s.Folder.Barred(slices.Sorted(maps.Keys(differing))...)
	for name := range maps.Clone(barred) {
		barred[strings.TrimSuffix(name, "/")] = true
	}
	return barred, err
}
