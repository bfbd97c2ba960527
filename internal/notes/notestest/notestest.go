// Package notestest makes and reads repositories of notes, for tests.
package notestest

import (
	"testing"

	"github.com/agentteam/agentteam/internal/notes"
)

// New returns an empty repository.
func New(t testing.TB) *notes.Repository {
	t.Helper()
	r := notes.At(t.TempDir())
	must(t, r.Init())
	return r
}

// Put commits notes to the branch, given as path, text, path, … An empty text deletes.
func Put(t testing.TB, r *notes.Repository, pairs ...string) (head string) {
	t.Helper()
	head, err := r.Ref(notes.Branch)
	must(t, err)
	commit := notes.Commit{Parents: []string{head}, Author: "test", Message: "Put"}
	for i := 0; i < len(pairs); i += 2 {
		commit.Delete = append(commit.Delete, pairs[i])
	}
	commit.Write = func(put func(string, []byte)) error {
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i+1] != "" {
				put(pairs[i], []byte(pairs[i+1]))
			}
		}
		return nil
	}
	head, err = r.Commit(t.Context(), commit)
	must(t, err)
	must(t, r.Move(t.Context(), notes.Branch, head))
	return head
}

// Texts returns the notes of the branch, by path.
func Texts(t testing.TB, r *notes.Repository) map[string]string {
	t.Helper()
	head, err := r.Ref(notes.Branch)
	must(t, err)
	all, err := r.List(t.Context(), head)
	must(t, err)
	texts := map[string]string{}
	must(t, r.Read(t.Context(), all, func(note notes.Entry, content []byte) error {
		texts[note.Path] = string(content)
		return nil
	}))
	return texts
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
