package notes

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

// maxPath is in bytes, and fits one name on any file system.
const maxPath = 255

// Windows opens a device for the first of these, and takes the second for ".git".
var reserved = regexp.MustCompile(`(?i)^((con|prn|aux|nul|com\d|lpt\d) *(\.|$)|git~\d+$)`)

// CheckPath refuses a path that some machine could not hold, or that a program might
// take orders from. Hidden names are where git, shells, editors and agents look for
// commands to run, and a file named HEAD can make its directory a repository.
func CheckPath(path string) error {
	refuse := func(why string) error {
		return remote.Errorf(endpoint.CodeInvalidPath, "%.100q cannot be the path of a note: %s.", path, why)
	}
	switch {
	case len(path) > maxPath:
		return refuse("keep it to 255 bytes")
	case !utf8.ValidString(path) || strings.ContainsFunc(path, isInvisible):
		return refuse("write it in UTF-8, without control characters")
	case strings.ContainsAny(path, `<>:"|?*\`):
		return refuse(`leave out < > : " | ? * and \, which Windows cannot store`)
	}
	for name := range strings.SplitSeq(path, "/") {
		switch {
		case name == "":
			return refuse(`write it from the top of the Memory, with one "/" between names`)
		case name[0] == '.':
			return refuse("no name may begin with a dot")
		case strings.HasSuffix(name, ".") || name != strings.TrimSpace(name):
			return refuse("no name may end in a dot, or have a space at either end")
		case reserved.MatchString(name) || strings.EqualFold(name, "HEAD"):
			return refuse(name + " means something to git or to Windows, so choose another name")
		}
	}
	return nil
}

// isInvisible includes the characters that macOS skips when it compares names.
func isInvisible(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\uFEFF' || r >= '\u206A' && r <= '\u206F'
}

// CheckSize refuses a note that is too large.
func CheckSize(path string, size int64) error {
	if size > api.MaxNote {
		return remote.Errorf(remote.CodeTooLarge, "%.100q is over %d MiB, the most that a note may have. Split it, or keep it in a folder.", path, api.MaxNote>>20)
	}
	return nil
}

// Room admits notes one by one, as long as they fit one Memory on any machine. The
// zero value is empty.
type Room struct {
	// names has each path by its folded form. That of a directory ends in "/".
	names map[string]string
	bytes int64
}

// Admit adds a note, or says why it cannot. For a path that is there, it adds only the size.
func (r *Room) Admit(note Entry) error {
	if err := CheckPath(note.Path); err != nil {
		return err
	}
	if err := CheckSize(note.Path, note.Size); err != nil {
		return err
	}
	fresh := map[string]string{}
	end := 0
	for name := range strings.SplitAfterSeq(note.Path, "/") {
		end += len(name)
		path := note.Path[:end]
		folded := strings.ToLower(norm.NFC.String(strings.TrimSuffix(path, "/")))
		if other, taken := r.names[folded]; !taken {
			fresh[folded] = path
		} else if other != path {
			return remote.Errorf(endpoint.CodeExists, "%q would take the place of %q, at least where letter case does not count. Use that spelling, or another name.", path, other)
		}
	}
	if len(r.names)+len(fresh) > api.MaxNotes || r.bytes+note.Size > api.MaxMemory {
		return errFull
	}
	if r.bytes += note.Size; r.names == nil {
		r.names = map[string]string{}
	}
	for folded, path := range fresh {
		r.names[folded] = path
	}
	return nil
}

var errFull = remote.Errorf(remote.CodeTooLarge, "A Memory holds at most %d notes and directories, and %d GiB. Delete some, or start another Memory.", api.MaxNotes, api.MaxMemory>>30)

// Check says why the notes cannot be all of one Memory.
func Check(all []Entry) error {
	var room Room
	for _, note := range all {
		if err := room.Admit(note); err != nil {
			return err
		}
	}
	return nil
}
