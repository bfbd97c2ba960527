// Package skill says what a skill is: a folder with a SKILL.md, whose front matter has
// a name and a description. The command line, the server and the daemon all check a
// folder here, so none has to trust another.
//
// Errors are *remote.Error values that may be shown to whoever supplied the folder.
package skill

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/session/remote"
)

// Manifest is the file that makes a folder a skill.
const Manifest = "SKILL.md"

// The limits of one skill. In base64 the largest fits one JSON request.
const (
	MaxSize  = 5 << 20
	MaxFiles = 500
	maxPath  = 200
)

var errTooLarge = remote.Errorf(remote.CodeTooLarge, "A skill may have %d files and %d MiB. Keep the rest in the agent's folder.", MaxFiles, MaxSize>>20)

func invalid(format string, args ...any) error {
	return remote.Errorf(remote.CodeBadRequest, format, args...)
}

// New checks files, and returns them in order of their paths. The manifest gets its
// proper name and Unix line ends, so the way that it was saved changes no version.
func New(files []api.SkillFile) (folder api.SkillFolder, err error) {
	if len(files) > MaxFiles || Size(files) > MaxSize {
		return folder, errTooLarge
	}
	files = slices.Clone(files)
	at := slices.IndexFunc(files, func(f api.SkillFile) bool { return strings.EqualFold(f.Path, Manifest) })
	if at < 0 {
		return folder, invalid("A skill needs a file named %s at the top of its folder.", Manifest)
	}
	m, err := parseManifest(files[at].Content)
	if err != nil {
		return folder, err
	}
	files[at] = api.SkillFile{Path: Manifest, Content: []byte(m.text)}
	if err := checkPaths(files); err != nil {
		return folder, err
	}
	slices.SortFunc(files, func(a, b api.SkillFile) int { return strings.Compare(a.Path, b.Path) })
	sum := sha256.New()
	for i, file := range files {
		fmt.Fprintf(sum, "%q %t %d\n%s", file.Path, file.Executable, len(file.Content), file.Content)
		if file.Content == nil {
			files[i].Content = []byte{} // which JSON does not write as null
		}
	}
	folder.SkillRef = api.SkillRef{Name: m.name, Description: m.description, Version: hex.EncodeToString(sum.Sum(nil)[:16])}
	folder.Files = files
	return folder, nil
}

// Size adds up the bytes of files.
func Size(files []api.SkillFile) (size int64) {
	for _, file := range files {
		size += int64(len(file.Content))
	}
	return size
}

// unportable finds a name that is hidden, or that Windows would refuse or take for another.
var unportable = regexp.MustCompile(`(?i)[\\:*?"<>|]|(^|/)\.|[. ](/|$)|(^|/)(con|prn|aux|nul|com\d|lpt\d)([./]|$)`)

// checkPaths lets only a tree pass that is the same on every system.
func checkPaths(files []api.SkillFile) error {
	isDir := map[string]bool{}
	for _, file := range files {
		switch {
		case !fs.ValidPath(file.Path):
			return invalid(`%.200q does not lie in the skill's folder. Write a path such as "scripts/run.sh".`, file.Path)
		case len(file.Path) > maxPath:
			return invalid("The path %.200q is longer than %d bytes. Shorten it.", file.Path, maxPath)
		case unportable.MatchString(file.Path) || strings.ContainsFunc(file.Path, unicode.IsControl):
			return invalid(`%q is hidden, or cannot be a file on every system. Use no name that starts or ends with a dot, has one of \:*?"<>| or is a device on Windows.`, file.Path)
		case file.Path != Manifest && strings.EqualFold(path.Base(file.Path), Manifest):
			return invalid("Runtimes would take %q for a second skill. Rename it, or make it a skill of its own.", file.Path)
		}
		for name, dir := strings.ToLower(file.Path), false; name != "."; name, dir = path.Dir(name), true {
			if was, seen := isDir[name]; seen && (!was || !dir) {
				return invalid("%q clashes with another path of the skill, if letter case is ignored. Rename one.", file.Path)
			}
			isDir[name] = dir
		}
	}
	return nil
}
