package memory

import (
	"context"
	"crypto/rand"
	"maps"
	"path"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/internal/notes"
)

// conflictName is where the second version of a note goes.
func conflictName(file, tag string) string {
	extension := path.Ext(file)
	return strings.TrimSuffix(file, extension) + ".conflict-" + tag[:7] + extension
}

func randomTag() string { return strings.ToLower(rand.Text()) }

// merge makes a commit of both sides' changes that loses neither's. Edits to different
// lines are joined. Otherwise the server's version keeps the path and ours gets another,
// and an edit outweighs a deletion.
func (t *tree) merge(ctx context.Context, ourHead, baseHead, theirHead, author string) (string, error) {
	var sides [3]listing
	for i, commit := range []string{ourHead, baseHead, theirHead} {
		var err error
		if sides[i], err = t.list(ctx, commit); err != nil {
			return "", err
		}
	}
	ours, base, theirs := sides[0], sides[1], sides[2]
	commit := notes.Commit{Parents: []string{theirHead, ourHead}, Author: author, Message: "Merge"}
	result, joined := maps.Clone(theirs), map[string][]byte{}
	for file, old := range base {
		if _, kept := ours[file]; !kept && theirs[file] == old {
			commit.Delete = append(commit.Delete, file)
			delete(result, file)
		}
	}
	var homeless []notes.Entry
	for _, note := range ours.sorted() {
		old, hadBase := base[note.Path]
		their, theyHave := theirs[note.Path]
		switch {
		case note == old || note == their:
		case !theyHave:
			homeless = append(homeless, note)
		case their == old:
			commit.Keep, result[note.Path] = append(commit.Keep, note), note
		case !hadBase:
			homeless = append(homeless, note)
		default:
			text, clean, err := t.repository.MergeText(ctx, note, old, their)
			if err != nil {
				return "", err
			}
			if clean && len(text) <= api.MaxNote {
				joined[note.Path], result[note.Path] = text, notes.EntryOf(note.Path, text)
			} else {
				homeless = append(homeless, note)
			}
		}
	}
	placed, err := place(homeless, result)
	if err != nil {
		return "", err
	}
	commit.Keep = append(commit.Keep, placed...)
	commit.Write = func(put func(string, []byte)) error {
		for file, text := range joined {
			put(file, text)
		}
		return nil
	}
	return t.repository.Commit(ctx, commit)
}

// place finds a path for each note beside those of result. The last choice is for one
// whose directory is a file on the other side, or whose path would grow too long.
func place(homeless []notes.Entry, result listing) (placed []notes.Entry, err error) {
	var room notes.Room
	for _, note := range result {
		if err := room.Admit(note); err != nil {
			return nil, err
		}
	}
	for _, note := range homeless {
		for _, note.Path = range []string{note.Path, conflictName(note.Path, note.Blob), conflictName(path.Base(note.Path), note.Blob), conflictName("note.md", randomTag())} {
			if there, taken := result[note.Path]; taken && there != note {
				continue
			}
			if err = room.Admit(note); err == nil {
				break
			}
		}
		if err != nil {
			return nil, err
		}
		placed, result[note.Path] = append(placed, note), note
	}
	return placed, nil
}
