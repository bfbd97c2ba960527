package bench

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentteam/agentteam/internal/notes"
)

const (
	proseBytes = 100_000_000
	// dictionaryNote is about the size of the notes that a dictionary is cut into.
	dictionaryNote = 16 << 10
)

// These are where Debian's packages put three manuals and two dictionaries.
var (
	manuals = [][2]string{
		{"linux", "/usr/share/doc/linux-doc-*/html/_sources"}, {"python", "/usr/share/doc/python3.*/html/_sources"}, {"perl", "/usr/share/perl/*.*.*/pod"},
	}
	dictionaries = []string{"gcide", "wn"}

	errNoProse = errors.New("this case needs ripgrep and prose from Debian: apt-get install ripgrep linux-doc python3-doc perl-doc dict-gcide dict-wn")
)

// prose is a directory of different texts.
type prose struct {
	dir   string
	paths []string
	bytes int
}

func (p *prose) add(path string, text []byte) error {
	if p.bytes >= proseBytes || notes.CheckPath(path) != nil {
		return nil
	}
	full := filepath.Join(p.dir, path)
	p.paths, p.bytes = append(p.paths, full), p.bytes+len(text)
	return errors.Join(os.MkdirAll(filepath.Dir(full), 0o755), os.WriteFile(full, text, 0o644))
}

func gatherProse(dir string) (*prose, error) {
	p := &prose{dir: dir}
	for _, manual := range manuals {
		found, _ := filepath.Glob(manual[1])
		if len(found) == 0 {
			return nil, errNoProse
		}
		pages := os.DirFS(found[0])
		err := fs.WalkDir(pages, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			text, err := fs.ReadFile(pages, path)
			return errors.Join(err, p.add(manual[0]+"/"+strings.ToLower(path), text))
		})
		if err != nil {
			return nil, err
		}
	}
	for _, name := range dictionaries {
		if err := p.addDictionary(name); err != nil {
			return nil, err
		}
	}
	if p.bytes < proseBytes {
		return nil, errNoProse
	}
	return p, nil
}

func (p *prose) addDictionary(name string) error {
	packed, err := os.ReadFile("/usr/share/dictd/" + name + ".dict.dz")
	if err != nil {
		return errNoProse
	}
	plain, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	text, err := io.ReadAll(plain)
	for i := 0; len(text) > dictionaryNote && err == nil; i++ {
		end := dictionaryNote + bytes.IndexByte(text[dictionaryNote:], '\n') + 1
		err, text = p.add(fmt.Sprintf("%s/%02d/%04d.txt", name, i/100, i), text[:end]), text[end:]
	}
	return err
}
