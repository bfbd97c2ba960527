package recovery

import (
	"maps"
	"path"
	"slices"

	"github.com/agentteam/agentteam/api/endpoint"
)

// plan decides what a restore does, without touching the disk.
type plan struct {
	target, present manifest
	// changes has what each path is to become.
	changes map[string]entry
	// kept are paths that differ from the target and stay.
	kept map[string]endpoint.Action
}

// newPlan takes the present for later if all that differs is to go back. Barred paths
// stay, and go unmentioned.
func newPlan(target, later, present manifest, chosen []string, barred map[string]bool, force bool) *plan {
	p := &plan{target: target, present: present, changes: map[string]entry{}, kept: map[string]endpoint.Action{}}
	wanted := map[string]bool{}
	for _, name := range chosen {
		wanted[name] = true
	}
	for _, m := range []manifest{target, later} {
		for name := range m.entries {
			want := target.entries[name]
			switch {
			case want == later.entries[name], want == present.entries[name], !isChosen(wanted, name), target.blind(name), barred[name]:
			case present.blind(name):
				p.kept[name] = endpoint.ActionProtected
			case present.entries[name] != later.entries[name] && !force:
				p.kept[name] = endpoint.ActionConflict
			default:
				p.changes[name] = want
			}
		}
	}
	p.spareOccupiedDirectories()
	for _, name := range p.paths() {
		if !p.changes[name].absent() && !p.provideDirectory(path.Dir(name), force) {
			p.keep(name, endpoint.ActionConflict)
		}
	}
	return p
}

func isChosen(wanted map[string]bool, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if wanted[name] {
			return true
		}
	}
	return len(wanted) == 0 || wanted[""]
}

// paths has each directory before what is in it.
func (p *plan) paths() []string { return slices.Sorted(maps.Keys(p.changes)) }

func (p *plan) keep(name string, why endpoint.Action) {
	delete(p.changes, name)
	p.kept[name] = why
}

// spareOccupiedDirectories keeps each directory in which something stays.
func (p *plan) spareOccupiedDirectories() {
	spareAbove := func(name string, why endpoint.Action) {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			switch want, changes := p.changes[dir]; {
			case !changes || want.isDirectory():
				return
			case want.absent():
				delete(p.changes, dir)
			default:
				p.keep(dir, why)
			}
		}
	}
	for name := range p.present.leftOut {
		spareAbove(name, endpoint.ActionProtected)
	}
	for name := range p.present.entries {
		if want, changes := p.changes[name]; !changes || !want.absent() {
			spareAbove(name, endpoint.ActionConflict)
		}
	}
}

// provideDirectory reports whether dir will be a directory, and plans it if it can.
func (p *plan) provideDirectory(dir string, force bool) bool {
	if want, changes := p.changes[dir]; changes {
		return want.isDirectory()
	}
	now := p.present.entries[dir]
	if dir == "." || now.isDirectory() {
		return true
	}
	if !now.absent() && !force || !p.provideDirectory(path.Dir(dir), force) {
		return false
	}
	delete(p.kept, dir)
	p.changes[dir] = p.target.entries[dir]
	return true
}

// report lists as many steps as fit a frame, those that need attention first.
func (p *plan) report() endpoint.RestoreOutput {
	out := endpoint.RestoreOutput{Changed: len(p.changes), Kept: len(p.kept)}
	room := 512 << 10
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(p.kept)), p.paths()) {
		if room -= len(name); room < 0 || len(out.Steps) == endpoint.DefaultPageSize {
			break
		}
		action, kept := p.kept[name]
		switch {
		case kept:
		case p.changes[name].absent():
			action = endpoint.ActionRemove
		case p.present.entries[name].absent():
			action = endpoint.ActionCreate
		default:
			action = endpoint.ActionOverwrite
		}
		out.Steps = append(out.Steps, endpoint.RestoreStep{Path: name, Action: action})
	}
	return out
}
