package memory

import (
	"errors"
	"os"
	"path/filepath"
)

// doubtName marks a clone whose server has gone back to a backup since the two were last in
// line. What the clone takes the server to have, it may be the last to hold.
const doubtName = "doubt"

// Restored takes the name of the server's last restore, ahead of [Set.Bind]. If that is a
// new one, every clone is in doubt.
func (s *Set) Restored(name string) {
	record := s.dir + ".restored"
	if known, _ := os.ReadFile(record); string(known) == name {
		return
	}
	clones, _ := os.ReadDir(s.dir) // There may be none yet.
	err := os.MkdirAll(s.keeper.dir, 0o700)
	for _, clone := range clones {
		if clone.IsDir() { // A file manager leaves files of its own.
			err = errors.Join(err, os.WriteFile(filepath.Join(s.dir, clone.Name(), doubtName), nil, 0o600))
		}
	}
	if err == nil {
		err = os.WriteFile(record, []byte(name), 0o600)
	}
	if err != nil {
		s.logger.Error("cannot note that the server was restored from a backup", "error", err)
	}
}

func (t *tree) inDoubt() bool {
	_, err := os.Stat(filepath.Join(t.home, doubtName))
	return err == nil
}

func (t *tree) endDoubt() { _ = os.Remove(filepath.Join(t.home, doubtName)) }
