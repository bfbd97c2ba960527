package profile

import (
	"io/fs"
	"os"
	"reflect"
	"time"
)

// The file is looked at, since no system reports every way in which it can change: a
// link along its path that is swapped, a network disk, a limit on watches. One stat a
// second sees them all.
const (
	lookEvery = time.Second
	// settle is how long the file must stay as it is, so that half a save is not read.
	settle = 100 * time.Millisecond
)

// sighting is empty for a file that is not there.
type sighting struct{ fs.FileInfo }

func look(home string) sighting {
	info, _ := os.Stat(Path(home))
	os.SameFile(info, info) // Windows reads a file's identity only when first asked.
	return sighting{info}
}

func (s sighting) same(other sighting) bool {
	if s.FileInfo == nil || other.FileInfo == nil {
		return s == other
	}
	return os.SameFile(s.FileInfo, other.FileInfo) && s.ModTime().Equal(other.ModTime()) && s.Size() == other.Size() && s.Mode() == other.Mode()
}

func (m *Manager) watch() {
	for timer, changed := time.NewTimer(lookEvery), false; ; {
		select {
		case <-m.life.Done():
			return
		case <-timer.C:
		}
		if now := look(m.home); !now.same(m.seen) {
			m.seen, changed = now, true
			timer.Reset(settle)
			continue
		}
		// A change that is under way may yet be undone, so the file is read at a later look.
		if changed && m.changing.TryLock() {
			m.reload()
			m.changing.Unlock()
			changed = false
		}
		timer.Reset(lookEvery)
	}
}

// reload needs changing. It puts the file into effect, or says why not.
func (m *Manager) reload() {
	before := m.state.Load()
	edit, err := m.read()
	switch {
	case err != nil:
	case sameProfile(edit.Profile, before.profile):
		m.update(func(s *state) { s.problem = nil })
		return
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

func sameProfile(a, b *Profile) bool {
	one, _ := treeOf(a)
	other, err := treeOf(b)
	return err == nil && reflect.DeepEqual(one, other)
}
