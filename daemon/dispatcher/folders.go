package dispatcher

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/journal"
	"github.com/agentteam/agentteam/daemon/workdir"
	"github.com/agentteam/agentteam/session/remote"
)

// ownShares needs mu. A worktree shows what its source does, so it is served only
// while that is, and on the same terms.
func (t *Team) ownShares(dirs ...workdir.Dir) (shares []folder.Share) {
	if !t.allowed {
		return nil
	}
	for _, dir := range dirs {
		share := folder.Share{Name: dir.Name, Dir: t.machine.dirs.Path(dir), Writable: dir.Expires == 0, Own: true, Expires: dir.Expires}
		if w := dir.Worktree; w != nil {
			sources := slices.DeleteFunc(slices.Clone(t.shares), func(s folder.Share) bool { return s.Dir != w.Source })
			if len(sources) == 0 {
				continue
			}
			share.Base = w.Base
			share.Writable = share.Writable && slices.ContainsFunc(sources, func(s folder.Share) bool { return s.Writable })
		}
		shares = append(shares, share)
	}
	return shares
}

// ownDir needs mu. It returns a copy, or nil for any other folder.
func (t *Team) ownDir(name string) *workdir.Dir {
	if i := slices.IndexFunc(t.own, func(dir workdir.Dir) bool { return strings.EqualFold(dir.Name, name) }); i >= 0 {
		return new(t.own[i])
	}
	return nil
}

func (t *Team) findOwn(name string) *workdir.Dir {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.ownDir(name)
}

func (t *Team) writable(name string) (*folder.Folder, error) {
	f, err := t.folders.Get(name)
	if err != nil {
		return nil, err
	}
	return f, f.CheckWritable()
}

// addOwn needs changing. It records and serves a new folder, which takes nothing from the
// others and so spares them a review.
func (t *Team) addOwn(dir workdir.Dir) error {
	if err := t.book.Update(func(tx *journal.Tx) { tx.PutFolder(dir) }); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.own = append(t.own, dir)
	for _, share := range t.ownShares(dir) {
		t.folders.Add(share)
	}
	return nil
}

// setOwn needs changing. It records and serves dir under name, or with nil, forgets that.
func (t *Team) setOwn(name string, dir *workdir.Dir) error {
	err := t.book.Update(func(tx *journal.Tx) {
		if tx.DropFolder(name); dir != nil {
			tx.PutFolder(*dir)
		}
	})
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.own = slices.DeleteFunc(t.own, func(dir workdir.Dir) bool { return dir.Name == name }); dir != nil {
		t.own = append(t.own, *dir)
		t.expireLater(*dir)
	}
	t.review()
	return nil
}

// Users names the agents that work in a folder, or in a worktree of it.
func (t *Team) Users(f *folder.Folder) []string { return t.users(f.Name, f.Dir) }

func (t *Team) users(name, path string) (agents []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, m := range t.members {
		dir := t.ownDir(m.record.Folder)
		if m.record.Listed && (strings.EqualFold(m.record.Folder, name) || dir != nil && dir.Worktree != nil && dir.Worktree.Source == path) {
			agents = append(agents, m.record.Name)
		}
	}
	slices.Sort(agents)
	return agents
}

// Release refuses a folder that an agent uses. If it is an agent's own, Release also
// deletes it: it can still be read, and given to a new agent, for as long as the trash
// keeps anything.
func (t *Team) Release(f *folder.Folder) error {
	t.changing.Lock()
	defer t.changing.Unlock()
	if agents := t.Users(f); len(agents) > 0 {
		return remote.Errorf(endpoint.CodeFolderInUse, "The folder %q is in use by %s. Remove each agent first.", f.Name, strings.Join(agents, ", "))
	}
	dir := t.findOwn(f.Name)
	if dir == nil || dir.Expires != 0 {
		return nil
	}
	dir.Expires = time.Now().Add(endpoint.TrashLifetime).UnixMilli()
	return t.setOwn(dir.Name, dir)
}

// expireLater needs mu.
func (t *Team) expireLater(dir workdir.Dir) {
	if dir.Expires == 0 {
		return
	}
	t.spawn(func() {
		select {
		case <-t.life.Done():
			return
		case <-time.After(time.Until(time.UnixMilli(dir.Expires))):
		}
		t.changing.Lock()
		defer t.changing.Unlock()
		if now := t.findOwn(dir.Name); now != nil && now.Expires == dir.Expires {
			t.destroy(t.life, dir)
		}
	})
}

// destroy needs changing. A folder that resists stays on record, so that it can be seen.
func (t *Team) destroy(ctx context.Context, dir workdir.Dir) {
	err := t.machine.dirs.Destroy(ctx, dir)
	if err == nil {
		err = t.forget(dir)
	}
	if err != nil {
		t.logger.Warn("cannot remove an agent's folder", "folder", dir.Name, "error", err)
	}
}

// forget needs changing. It is for a folder whose directory is gone.
func (t *Team) forget(dir workdir.Dir) error {
	if err := t.machine.config.Points.Forget(t.machine.dirs.Path(dir)); err != nil {
		return err
	}
	return t.setOwn(dir.Name, nil)
}
