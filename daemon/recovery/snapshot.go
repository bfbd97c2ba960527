package recovery

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	maxFiles    = 500_000
	maxFileSize = 256 << 20
)

// snapshot is the folder at one moment, with its objects in the store.
type snapshot struct {
	tree, commit   objectID
	files, skipped int
	witness        *witness
}

// snapshot needs the store's turn. If describe is set, it gives the message of a
// commit, which becomes a point.
func (s *Store) snapshot(ctx context.Context, describe func(snapshot) ([]byte, error)) (snapshot, error) {
	for range 3 {
		if shot, err := s.trySnapshot(ctx, describe); !errors.Is(err, errUnsteady) {
			return shot, err
		}
	}
	return snapshot{}, remote.Errorf(remote.CodeChanged, "A large file keeps changing while the folder is being saved. Try again when it rests, or name it in a .gitignore.")
}

func (s *Store) trySnapshot(ctx context.Context, describe func(snapshot) ([]byte, error)) (shot snapshot, err error) {
	shot.witness = &witness{dir: s.Folder.Dir}
	w := &walk{began: time.Now(), worktree: s.Worktree, witness: shot.witness, gitDir: s.Worktree.GitDirPath()}
	loaded := make(chan *cache, 1)
	go func() { loaded <- loadCache(s.dir) }()
	err = w.loadTracked(ctx)
	if w.cache = <-loaded; err != nil {
		return shot, err
	}
	if w.pack, err = newPack(s.dir, w.cache.has); err != nil {
		return shot, err
	}
	defer w.pack.discard()
	if w.root, err = os.OpenRoot(s.Folder.Dir); err != nil {
		return shot, err
	}
	defer w.root.Close()
	top, err := w.run(ctx)
	if err != nil {
		return shot, err
	}
	if shot.tree, err = w.seal(top); err != nil {
		return shot, err
	}
	shot.files, shot.skipped = int(w.files.Load()), int(w.skipped.Load())
	ref, tip := lastRef, shot.tree
	if describe != nil {
		message, err := describe(shot)
		if err != nil {
			return shot, err
		}
		// The nanoseconds keep two points of one state apart.
		who := fmt.Sprintf("AgentTeam <%d> %d +0000", w.began.UnixNano(), w.began.Unix())
		if shot.commit, err = w.pack.addBytes(kindCommit, fmt.Appendf(nil, "tree %s\nauthor %s\ncommitter %[2]s\n\n%s\n", shot.tree, who, message)); err != nil {
			return shot, err
		}
		ref, tip = pointRefs+shot.commit.String(), shot.commit
	}
	if err := w.pack.commit(ctx, s); err != nil {
		return shot, err
	}
	if err := ctx.Err(); err != nil {
		return shot, err
	}
	// The old cache must not outlive the ref that keeps its objects.
	if err := errors.Join(os.RemoveAll(s.dir+cacheFile), os.RemoveAll(filepath.Join(s.dir, lastRef))); err != nil {
		return shot, err
	}
	if err := s.setRef(ref, tip); err != nil {
		return shot, err
	}
	_ = w.cache.save(s.dir) // Without it the next snapshot is only slower.
	return shot, nil
}

// setRef writes the ref's file as git would. Nothing packs the store's refs, and
// whoever writes one has the store's turn.
func (s *Store) setRef(name string, id objectID) error {
	file := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return profile.WriteFile(file, []byte(id.String()+"\n"))
}

// seal stores the directories and the notes, and returns the tree of both.
func (w *walk) seal(top *node) (objectID, error) {
	if err := w.storeTree(top); err != nil {
		return objectID{}, err
	}
	slices.Sort(w.notes)
	notes, err := w.store(kindBlob, []byte(strings.Join(w.notes, "")))
	if err != nil {
		return objectID{}, err
	}
	return w.store(kindTree, fmt.Appendf(nil, "%s files\x00%s%s notes\x00%s", modeDirectory, top.id[:], modeFile, notes[:]))
}

func (w *walk) storeTree(dir *node) (err error) {
	content := make([]byte, 0, 48*len(dir.children))
	for _, child := range dir.children {
		if child.mode == "" {
			continue
		}
		if child.mode == modeDirectory {
			if err := w.storeTree(child); err != nil {
				return err
			}
		}
		content = append(append(content, child.mode...), ' ')
		content = append(append(append(content, child.name()...), 0), child.id[:]...)
	}
	dir.id, err = w.pack.addBytes(kindTree, content)
	w.cache.remember(dir)
	return err
}

// store is for what is neither a file nor a directory.
func (w *walk) store(k kind, content []byte) (objectID, error) {
	id, err := w.pack.addBytes(k, content)
	w.cache.remember(&node{order: "/", id: id})
	return id, err
}
