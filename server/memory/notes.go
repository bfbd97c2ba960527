package memory

import (
	"context"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/internal/notes"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/session/remote"
)

// Condition is asked, under the Memory's lock, about the version of the note that is
// about to be replaced. That is "" if there is none.
type Condition func(version string) error

func noteOf(entry notes.Entry) api.Note {
	return api.Note{Path: entry.Path, Href: api.Href(entry.Path), Size: entry.Size, Version: entry.Blob}
}

func locate(all []notes.Entry, path string) (int, bool) {
	return slices.BinarySearchFunc(all, path, func(e notes.Entry, path string) int { return strings.Compare(e.Path, path) })
}

func noNote(m api.Memory, path string) error {
	return remote.Errorf(api.CodeNotFound, `%s has no note %.200q. "agentteam memory ls %[1]s" lists its notes.`, m.Name, path)
}

// contents returns a Memory's commit and its notes.
func (s *Service) contents(ctx context.Context, id string) (head string, all []notes.Entry, err error) {
	repository := s.repository(id)
	if head, err = repository.Ref(notes.Branch); err == nil {
		all, err = repository.List(ctx, head)
	}
	return head, all, explain(err)
}

// Notes gives a page of a Memory's notes, from the path that cursor is.
func (s *Service) Notes(ctx context.Context, actor auth.Actor, ref, cursor string, limit int) (api.Notes, error) {
	page := api.Notes{Notes: []api.Note{}}
	m, err := reach(s.Store.View(ctx), actor, ref, api.MemoryRead)
	if err != nil {
		return page, err
	}
	_, all, err := s.contents(ctx, m.ID)
	first, _ := locate(all, cursor)
	for _, entry := range all[first:] {
		if len(page.Notes) == limit {
			page.Next = entry.Path
			break
		}
		page.Notes = append(page.Notes, noteOf(entry))
	}
	return page, err
}

// Note reads a note.
func (s *Service) Note(ctx context.Context, actor auth.Actor, ref, path string) (note api.Note, content []byte, err error) {
	m, err := reach(s.Store.View(ctx), actor, ref, api.MemoryRead)
	if err != nil {
		return note, nil, err
	}
	_, all, err := s.contents(ctx, m.ID)
	if err != nil {
		return note, nil, err
	}
	at, found := locate(all, path)
	if !found {
		return note, nil, noNote(m, path)
	}
	err = s.repository(m.ID).Read(ctx, all[at:at+1], func(_ notes.Entry, read []byte) error {
		content = read
		return nil
	})
	return noteOf(all[at]), content, explain(err)
}

// Put adds or replaces a note.
func (s *Service) Put(ctx context.Context, actor auth.Actor, ref, path string, content []byte, condition Condition) (api.Note, error) {
	entry := notes.EntryOf(path, content)
	return noteOf(entry), s.edit(ctx, actor, ref, path, condition, func(_ api.Memory, old notes.Entry, others []notes.Entry) (*notes.Commit, error) {
		if old == entry {
			return nil, nil
		}
		return &notes.Commit{Message: "Write " + path, Write: func(put func(string, []byte)) error {
			put(path, content)
			return nil
		}}, notes.Check(append(others, entry))
	})
}

// Remove deletes a note, and describes it as it was.
func (s *Service) Remove(ctx context.Context, actor auth.Actor, ref, path string, condition Condition) (note api.Note, err error) {
	err = s.edit(ctx, actor, ref, path, condition, func(m api.Memory, old notes.Entry, _ []notes.Entry) (*notes.Commit, error) {
		if note = noteOf(old); old.Blob == "" {
			return nil, noNote(m, path)
		}
		return &notes.Commit{Message: "Delete " + path, Delete: []string{path}}, nil
	})
	return note, err
}

// edit makes the commit that plan returns, if it returns one.
func (s *Service) edit(ctx context.Context, actor auth.Actor, ref, path string, condition Condition,
	plan func(m api.Memory, old notes.Entry, others []notes.Entry) (*notes.Commit, error),
) error {
	m, err := reach(s.Store.View(ctx), actor, ref, api.MemoryWrite)
	if err != nil {
		return err
	}
	repository := s.repository(m.ID)
	unlock, err := repository.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	head, all, err := s.contents(ctx, m.ID)
	if err != nil {
		return err
	}
	var old notes.Entry
	if at, found := locate(all, path); found {
		old = all[at]
		all = slices.Delete(all, at, at+1)
	}
	if err := condition(old.Blob); err != nil {
		return err
	}
	commit, err := plan(m, old, all)
	if err != nil || commit == nil {
		return err
	}
	commit.Parents, commit.Author = []string{head}, actor.Name
	if head, err = repository.Commit(ctx, *commit); err == nil {
		err = repository.Move(ctx, notes.Branch, head)
	}
	if err == nil {
		s.revised(actor.Workspace, m.ID)
	}
	return explain(err)
}

// Search runs the search that agents run on their clones, on the server's notes. So it
// needs no machine, and agrees with what the caller can read.
func (s *Service) Search(ctx context.Context, actor auth.Actor, ref, query string, limit int) (api.NoteHits, error) {
	m, err := reach(s.Store.View(ctx), actor, ref, api.MemoryRead)
	if err != nil {
		return api.NoteHits{}, err
	}
	found, err := s.index(m.ID).Search(ctx, query, limit)
	return found, explain(err)
}
