package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Path returns the profile's place in a home.
func Path(home string) string { return filepath.Join(home, "profile.yaml") }

// Load reads a home's profile. A home without one has an empty profile.
func Load(home string) (*Profile, error) {
	p, _, err := load(home)
	return p, err
}

func load(home string) (*Profile, comments, error) {
	text, err := readText(Path(home))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("read the profile: %w", err)
	}
	p, notes, err := decode(text)
	if err != nil {
		return nil, nil, fmt.Errorf("%s, %w", Path(home), err)
	}
	return p, notes, nil
}

// Save replaces a home's profile.
func Save(home string, p *Profile) error { return save(home, p, nil) }

func save(home string, p *Profile, notes comments) error {
	if fault := p.check(); fault != nil {
		return fault.error
	}
	text, err := encode(p, notes)
	if err == nil {
		err = WriteFile(Path(home), text)
	}
	if err != nil {
		return fmt.Errorf("save the profile: %w", err)
	}
	return nil
}

// Edit is a changed profile that has not been saved yet.
type Edit struct {
	*Profile
	// Changed is the name of the server that the change concerned.
	Changed string

	home  string
	notes comments
}

// Prepare applies a change to what is in the file now, edits by hand included.
func Prepare(home string, change Change) (*Edit, error) {
	p, notes, err := load(home)
	if err != nil {
		return nil, err
	}
	changed, err := p.apply(change)
	if err != nil {
		return nil, err
	}
	return &Edit{p, changed, home, notes}, nil
}

// Save writes the edit, and keeps the file's comments.
func (e *Edit) Save() error { return save(e.home, e.Profile, e.notes) }

func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// WriteFile replaces a file of the home with one that only its owner can read.
// After a crash at any point, the file is the old one or the new one.
func WriteFile(path string, data []byte) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	defer FlushDir(filepath.Dir(path))
	return os.Rename(draft.Name(), path)
}

// FlushDir makes the renames in a directory outlast a power cut. It reports nothing,
// since they have happened either way, and Windows and some disks cannot do it.
func FlushDir(path string) {
	if dir, err := os.Open(path + string(os.PathSeparator) + "."); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
}
