package skill

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentteam/agentteam/api"
)

// Read takes a skill from a directory. It leaves out hidden files, such as .git and
// .env, and refuses links.
func Read(dir string) (api.SkillFolder, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return api.SkillFolder{}, err
	}
	defer root.Close()
	top, err := fs.ReadDir(root.FS(), ".")
	if err != nil {
		return api.SkillFolder{}, err
	}
	if !hasManifest(top) {
		return New(nil) // Whatever else it is, it is not read.
	}
	var files []api.SkillFile
	var size int64
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err != nil || hidden || entry.IsDir():
			return err
		case !entry.Type().IsRegular():
			return invalid("%q is a link or a special file, and a skill holds only plain files. Put a copy in its place.", name)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if size += info.Size(); size > MaxSize || len(files) == MaxFiles {
			return errTooLarge
		}
		content, err := root.ReadFile(name)
		files = append(files, api.SkillFile{Path: name, Content: content, Executable: info.Mode()&0o100 != 0})
		return err
	})
	if err != nil {
		return api.SkillFolder{}, err
	}
	return New(files)
}

// hasManifest reports whether a directory with these entries is meant as a skill.
func hasManifest(entries []fs.DirEntry) bool {
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), Manifest) {
			return true
		}
	}
	return false
}

// Write checks files again, and puts them into dir. It overwrites nothing.
func Write(dir string, files []api.SkillFile) error {
	folder, err := New(files)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	for _, file := range folder.Files {
		name, mode := filepath.Join(dir, filepath.FromSlash(file.Path)), fs.FileMode(0o666)
		if file.Executable {
			mode = 0o777
		}
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(name, file.Content, mode); err != nil {
			return err
		}
	}
	return nil
}
