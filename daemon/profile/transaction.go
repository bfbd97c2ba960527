package profile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// handshakeLimit is how long a confirmed change waits for its server.
const handshakeLimit = 15 * time.Second

// ErrQuarantined is a server whose failed change could not be undone, so that the file
// and the links may disagree about who it is.
var ErrQuarantined = errors.New("is quarantined")

// Apply saves a change and puts it into effect, or does neither. It returns the name
// of the server that it concerned, if any.
func (m *Manager) Apply(change Change) (string, error) {
	return m.Revise(func(*Profile) (Change, error) { return change, nil })
}

// Revise is [Manager.Apply] for a change that builds on what is there. plan gets the
// profile as the file has it now, which may be ahead of [Manager.Current], and must not
// modify it.
func (m *Manager) Revise(plan func(*Profile) (Change, error)) (string, error) {
	m.changing.Lock()
	defer m.changing.Unlock()
	edit, err := m.read()
	if err != nil {
		return "", err
	}
	change, err := plan(edit.Profile)
	if err != nil {
		return "", err
	}
	if edit.Changed, err = edit.apply(change); err != nil {
		return "", err
	}
	if err := m.Quarantined(edit.Changed); err != nil {
		return "", err
	}
	if err := m.serve(edit.Profile, edit.Save); err != nil {
		return "", err
	}
	if change.Confirm {
		ctx, cancel := context.WithTimeout(m.life, handshakeLimit)
		defer cancel()
		if err := m.links.AwaitServer(ctx, edit.Changed); err != nil {
			return "", m.rollBack(edit, err)
		}
	}
	m.publish(edit.Profile)
	return edit.Changed, nil
}

// Ready reports what in the file would stop any change now, for a caller who is about
// to spend something on one.
func (m *Manager) Ready() error {
	m.changing.Lock()
	defer m.changing.Unlock()
	_, err := m.read()
	return err
}

// read needs changing. It takes in edits by hand, unless they would give a running
// server another identity: that would send its key to whoever a typo names.
func (m *Manager) read() (*Edit, error) {
	edit, err := open(m.home)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(edit.text)) == 0 && len(m.Current().Servers) > 0 {
		// An editor leaves it so in the middle of a save, and it held the only copy of the keys.
		return nil, fmt.Errorf(`%s is missing or empty: put it back, or write "servers: []" in it to leave every server`, Path(m.home))
	}
	for name, quarantine := range m.state.Load().quarantined {
		// Renamed, it would run again. Deleted, it would block the next server of that name.
		if _, err := edit.Server(name); err != nil {
			return nil, fmt.Errorf("only a repair renames or removes an entry in quarantine: %w", quarantine)
		}
	}
	for i, written := range edit.Servers {
		for _, running := range m.Current().Servers {
			if !strings.EqualFold(written.Name, running.Name) && written.Key != running.Key {
				continue
			}
			if key := written.differsFrom(running); key != "" && m.Quarantined(running.Name) == nil {
				return nil, edit.faultAt(serverPath(i)+"."+key, fmt.Errorf(
					`an edit cannot change the %s of a server in use: undo it, or run "agentteam repair --server %s" to connect as the file says`, key, written.Name))
			}
		}
	}
	return edit, nil
}

// differsFrom names the first key in which two identities differ.
func (s Server) differsFrom(other Server) string {
	keys := []string{"url", "pin", "ca_file", "machine", "machine_id", "workspace_id", "key", ""}
	return keys[slices.Index([]bool{
		s.URL != other.URL, s.Pin != other.Pin, s.CAFile != other.CAFile, s.Machine != other.Machine,
		s.MachineID != other.MachineID, s.WorkspaceID != other.WorkspaceID, s.Key != other.Key, true,
	}, true)]
}

func (m *Manager) rollBack(edit *Edit, cause error) error {
	before := m.Current()
	failure := errors.Join(edit.undo(), m.serve(before, nothing))
	if failure == nil {
		return fmt.Errorf("the change was undone: %w", cause)
	}
	quarantine := fmt.Errorf(`the server %s %w, because a change failed (%w) and could not be undone (%w): check its entry in %s, then run "agentteam repair --server %[1]s"`,
		edit.Changed, ErrQuarantined, cause, failure, Path(m.home))
	m.logger.Error(quarantine.Error())
	m.update(func(s *state) { s.quarantined[strings.ToLower(edit.Changed)] = quarantine })
	// All the other links are running, so this only stops one, which cannot fail.
	_ = m.serve(edit.Profile, nothing)
	if _, err := before.Server(edit.Changed); err != nil {
		before = edit.Profile // It was being added, and has to be listed to be repaired.
	}
	m.publish(before)
	return quarantine
}

// Repair stops whatever runs for a server, starts it as the file has it, and lifts
// its quarantine once what runs is seen to match. name is as for [Profile.Server].
func (m *Manager) Repair(name string) (string, error) {
	m.changing.Lock()
	defer m.changing.Unlock()
	saved, err := Load(m.home)
	if err != nil {
		return "", err
	}
	written, missing := saved.Server(name)
	if missing == nil {
		name = written.Name
	} else if listed, err := m.Current().Server(name); err == nil && m.Quarantined(listed.Name) != nil {
		name = listed.Name // Its entry was deleted.
	} else {
		return "", missing
	}
	// Only this entry is taken: an edit of another server's identity stays refused.
	next := *m.Current()
	isIt := func(s Server) bool { return strings.EqualFold(s.Name, name) || written != nil && s.Key == written.Key }
	place, was := slices.IndexFunc(next.Servers, isIt), name
	if place >= 0 {
		was = next.Servers[place].Name // The file may have renamed it.
	}
	next.Servers = slices.DeleteFunc(slices.Clone(next.Servers), isIt)
	if err := m.serve(&next, nothing); err != nil {
		return "", err
	}
	if written != nil {
		if place < 0 {
			place = len(next.Servers)
		}
		next.Servers = slices.Insert(next.Servers, place, *written)
		err = m.restart(&next, *written)
	}
	m.update(func(s *state) {
		delete(s.quarantined, strings.ToLower(was))
		if delete(s.quarantined, strings.ToLower(name)); err != nil {
			err = fmt.Errorf(`the server %s %w, because its repair failed (%w): put that right, then run "agentteam repair --server %[1]s"`, name, ErrQuarantined, err)
			s.quarantined[strings.ToLower(name)] = err
		}
	})
	if err != nil {
		_ = m.serve(&next, nothing) // As in rollBack.
	}
	m.publish(&next)
	m.reload()
	return name, err
}

// restart starts a server's links while it may still be in quarantine.
func (m *Manager) restart(p *Profile, server Server) error {
	servers := slices.DeleteFunc(slices.Clone(p.Servers), func(s Server) bool { return s.Name != server.Name && m.Quarantined(s.Name) != nil })
	if err := m.links.Serve(servers, nothing); err != nil {
		return err
	}
	if !m.links.Runs(server) {
		return errors.New("what runs is not what the file says")
	}
	return nil
}
