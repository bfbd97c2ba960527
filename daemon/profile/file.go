package profile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/layout"
)

// Path returns the profile's place in a home.
func Path(home string) string { return filepath.Join(home, "profile.yaml") }

// Load reads a home's profile. A home without one has an empty profile.
func Load(home string) (*Profile, error) {
	edit, err := open(home)
	if err != nil {
		return nil, err
	}
	return edit.Profile, nil
}

// Save replaces a home's profile.
func Save(home string, p *Profile) error { return (&Edit{Profile: p, home: home}).Save() }

// Edit is a changed profile that has not been saved yet.
type Edit struct {
	*Profile
	// Changed is the name of the server that the change concerned.
	Changed string

	home string
	// text is the file as it was read, and saved as it was written.
	text, saved []byte
}

func open(home string) (*Edit, error) {
	if err := layout.Check(home); err != nil {
		return nil, err
	}
	text, err := readText(Path(home))
	if target, notLink := os.Readlink(Path(home)); notLink == nil && errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s links to %s, which is missing: put that back, or remove the link", Path(home), target)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the profile: %w", err)
	}
	p, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("%s, %w", Path(home), err)
	}
	edit := &Edit{Profile: p, home: home, text: text}
	if fault := edit.exposure(); fault != nil {
		return nil, edit.faultAt(fault.at, fault.error)
	}
	return edit, nil
}

// Prepare applies a change to what is in the file now, edits by hand included.
func Prepare(home string, change Change) (*Edit, error) {
	edit, err := open(home)
	if err == nil {
		edit.Changed, err = edit.apply(change)
	}
	return edit, err
}

// Save writes the edit, and keeps the file's comments.
func (e *Edit) Save() (err error) {
	if fault := cmp.Or(e.check(), e.exposure()); fault != nil {
		return fault.error
	}
	if e.saved, err = encode(e.Profile, e.text); err == nil {
		err = WriteFile(Path(e.home), e.saved)
	}
	if err != nil {
		return fmt.Errorf("save the profile: %w", err)
	}
	return nil
}

// exposure finds a folder that would serve the file which the profile links to. That
// would give away every key, and with write access the commands that the daemon runs.
func (e *Edit) exposure() *fault {
	target := resolved(Path(e.home))
	if filepath.Dir(target) == resolved(e.home) || folder.IsPrivate(filepath.Dir(target)) {
		return nil
	}
	for i, s := range e.Servers {
		for j, f := range s.Folders {
			if within, err := filepath.Rel(resolved(expand(f.Path)), target); err == nil && filepath.IsLocal(within) {
				return &fault{folderPath(i, j), fmt.Errorf("the folder %s holds %s, the profile with its keys: put an empty file named %s beside that to hide its directory", f.Name, target, endpoint.PrivateMarker)}
			}
		}
	}
	return nil
}

func resolved(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	return cmp.Or(target, path)
}

// undo puts back what Save replaced, unless that would lose what someone wrote since.
func (e *Edit) undo() error {
	now, err := os.ReadFile(Path(e.home))
	if err != nil {
		return err
	}
	if !bytes.Equal(now, e.saved) {
		return errors.New("the file was edited meanwhile")
	}
	return WriteFile(Path(e.home), e.text)
}

func (e *Edit) faultAt(path string, err error) error {
	return fmt.Errorf("%s, line %d: %w", Path(e.home), lineOf(e.text, path), err)
}

func readText(path string) ([]byte, error) {
	data, err := robustio.ReadFile(path) // On Windows a writer may be keeping others out.
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// WriteFile replaces a file of the home with one that only its owner can read.
// After a crash at any point, the file is the old one or the new one. A symbolic link
// stays, and what it leads to is replaced.
func WriteFile(path string, data []byte) error {
	path = resolved(path)
	draft, err := os.CreateTemp(filepath.Dir(path), draftPrefix(path))
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	defer FlushDir(filepath.Dir(path))
	return robustio.Rename(draft.Name(), path) // Windows refuses while anyone reads the old one.
}

func draftPrefix(path string) string { return "." + filepath.Base(path) + ".draft-" }

// sweepDrafts removes what a crash in [WriteFile] left, since that holds keys too.
func sweepDrafts(path string) {
	path = resolved(path)
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), draftPrefix(path)) {
			_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
}

// FlushDir makes the renames in a directory outlast a power cut. It reports nothing,
// since they have happened either way, and Windows and some disks cannot do it.
func FlushDir(path string) {
	if dir, err := os.Open(path + string(os.PathSeparator) + "."); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
}
