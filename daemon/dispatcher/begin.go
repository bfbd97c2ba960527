package dispatcher

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/journal"
	"github.com/agentteam/agentteam/daemon/prompt"
)

// begin does all that comes before a runtime has the message, and gives it that.
func (t *turn) begin() error {
	if err := t.await(t.heard); err != nil {
		return err
	}
	if _, _, err := t.plan(); err != nil {
		return err
	}
	attachments, err := t.download()
	if err != nil {
		return err
	}
	if err := t.admit(); err != nil {
		return err
	}
	if t.counted = t.team.machine.running.enter(); !t.counted {
		return t.await(nil) // The daemon is stopping.
	}
	// Those waits have no bound, and the agent's mode may have changed meanwhile.
	f, launch, err := t.plan()
	if err != nil {
		return err
	}
	launch.Skills = append(launch.Skills, t.skills()...)
	if equip := t.team.machine.config.Equip; equip != nil {
		launch = equip(t.team.server, t.member.id, t.item.Delivery.Person, launch)
	}
	// Everyone in a channel sees a notice.
	if notices := t.team.machine.config.Notices; notices != nil && !t.item.Delivery.Guest && t.item.Delivery.Kind == api.Direct {
		t.noticeNew(&t.amiss, notices(t.team.server, t.member.id))
	}
	if fingerprint := t.team.fingerprint(launch, caller{t.conversation}.toolNames()); fingerprint != t.fingerprint {
		t.endProcess()
		t.fingerprint = fingerprint
	}
	// What was allowed for the session was allowed for the one who asked.
	if t.trusted && t.person != t.item.Delivery.Person {
		t.endProcess()
	}
	t.person = t.item.Delivery.Person
	if err := t.occupy(f); err != nil {
		return err
	}
	// A process that was kept may turn out to have ended. Then a new one gets one try.
	for kept := t.process != nil; ; kept = false {
		if err := t.prepare(launch); err != nil {
			return err
		}
		recap := ""
		if t.session.Forgotten {
			recap = t.session.Recap
		}
		t.act(true)
		if text := prompt.Turn(t.item.Delivery, attachments, recap); t.process.Send(text) == nil {
			t.meter.sentTurn(text, t.item.Delivery.Message)
			t.saveBefore()
			return nil
		}
		if t.endProcess(); !kept {
			return agent.Failf(api.CodeRuntimeCrashed, "%s ended as soon as it had started: run it in the folder on the machine to see why", launch.Runtime)
		}
	}
}

// noticeNew shows the notices that were not told last time.
func (t *turn) noticeNew(told *[]string, notices []string) {
	for _, notice := range notices {
		if !slices.Contains(*told, notice) {
			t.notice(notice)
		}
	}
	*told = notices
}

func (t *turn) await(ready <-chan struct{}) error {
	select {
	case <-ready:
	case <-t.ctx.Done():
	}
	return context.Cause(t.ctx)
}

// plan says where and how the agent is to run now, or why it may not.
func (t *turn) plan() (*folder.Folder, agent.Launch, error) {
	t.team.mu.Lock()
	defer t.team.mu.Unlock()
	f, err := t.workplace()
	if err != nil {
		return nil, agent.Launch{}, err
	}
	t.dir = f.Dir
	launch := t.team.launch(t.settings, f)
	setting := prompt.Setting{Agent: t.settings, Kind: t.item.Delivery.Kind, Conversation: t.item.Delivery.Conversation.Name}
	if dir := t.team.ownDir(f.Name); dir != nil && dir.Worktree != nil {
		setting.Branch = dir.Worktree.Branch
	}
	launch.Instructions = prompt.Instructions(setting)
	return f, launch, t.crashes.refusal(t.settings.Runtime)
}

func (t *Team) launch(settings command.Agent, f *folder.Folder) agent.Launch {
	launch := agent.Launch{
		Runtime: settings.Runtime, Model: settings.Model, Mode: settings.Mode,
		Dir: f.Dir, StateDir: filepath.Join(t.stateDir(settings.ID), ".runtime"), MCP: t.machine.config.MCP(),
	}
	if f.Own {
		// Our home may lie in a repository, such as one of dotfiles, that is not the agent's.
		launch.Env = []string{"GIT_CEILING_DIRECTORIES=" + string(t.machine.dirs)}
	}
	return launch
}

// fingerprint differs between two launches unless one process can serve both.
func (t *Team) fingerprint(launch agent.Launch, tools []string) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode([]any{launch, tools, t.machine.config.Settings()}) // Strings cannot fail.
	return string(sum.Sum(nil))
}

func (t *turn) admit() error {
	if t.admitted {
		return nil
	}
	admission := t.team.machine.admission
	err := admission.enter(t.ctx, func() {
		t.notice(fmt.Sprintf("Waiting for another turn to end: the machine runs at most %d at a time.", cap(admission.places)))
	})
	t.admitted = err == nil
	return err
}

// prepare leaves a process that is ready, a recovery point if that cannot wait, and
// the item marked as started.
func (t *turn) prepare(launch agent.Launch) error {
	if !t.mayOverlap(launch.Mode) {
		t.saveBefore() // beside the runtime's start
		if err := t.start(launch); err != nil {
			return err
		}
		if err := t.await(t.before.done); err != nil {
			return err
		}
		t.acceptBefore()
	}
	if t.ctx.Err() != nil {
		return context.Cause(t.ctx)
	}
	t.session.Resume = t.process.SessionID()
	waiting := false
	err := t.team.commit(t.ctx, func(tx *journal.Tx) {
		tx.PutSession(t.key, t.conversation.id, t.session)
		if waiting = tx.Start(t.item.ID, t.item.Before); waiting && !t.item.Started {
			tx.Report(command.Record{Turn: t.id, Started: &command.Started{Before: t.item.Before}})
		}
	})
	if err == nil && !waiting {
		return errInterrupted // Whoever took it out has reported that.
	}
	t.item.Started = t.item.Started || err == nil
	return err
}

// start resumes the conversation's session if it has no process. A runtime that has
// lost the session gets a new one, and with the next message the recap.
func (t *turn) start(launch agent.Launch) (err error) {
	if t.process != nil {
		return nil
	}
	launch.Resume = t.session.Resume
	t.process, err = t.launchProcess(launch)
	if failure, ok := errors.AsType[*agent.Failure](err); ok && failure.Code == api.CodeResumeFailed {
		t.notice(failure.Detail + ". It starts afresh, and is told the latest messages.")
		launch.Resume = ""
		t.process, err = t.launchProcess(launch)
	}
	if err == nil && launch.Resume == "" {
		t.session.Forgotten = true
	}
	return err
}
