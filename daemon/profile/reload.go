package profile

import (
	"fmt"
	"reflect"
)

// reload needs changing. It puts the file into effect, or says why not.
func (m *Manager) reload() {
	before := m.state.Load()
	edit, err := m.read()
	switch {
	case err != nil:
	case reflect.DeepEqual(edit.Profile, before.profile):
		m.update(func(s *state) { s.problem = nil })
		return
	case len(edit.text) == 0 && len(before.profile.Servers) > 0:
		// An editor leaves it so in the middle of a save, and it held the only copy of the keys.
		err = fmt.Errorf(`%s is missing or empty: put it back, or write "servers: []" in it to leave every server`, Path(m.home))
	default:
		err = m.serve(edit.Profile, nothing)
	}
	if err == nil {
		m.publish(edit.Profile)
		m.logger.Info("reloaded the profile")
		return
	}
	m.update(func(s *state) { s.problem = err })
	if before.problem == nil || before.problem.Error() != err.Error() {
		m.logger.Error("keeping the last good profile", "error", err)
	}
}
