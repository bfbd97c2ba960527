package chat

import (
	"errors"
	"slices"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/server/store"
)

const checkAndResend = " See what it changed, then send the message again if you still want it."

var (
	lostByMachine = command.Ended{
		Status: api.TurnCut, Code: string(endpoint.CodeDaemonStopped),
		Detail: "The machine's daemon has lost its record of this turn, which may or may not have run." + checkAndResend,
	}
	lostByServer = command.Ended{
		Status: api.TurnCut, Code: string(endpoint.CodeDaemonStopped),
		Detail: "The server was restored from a backup, and has lost its record of how this turn went on. It may have run." + checkAndResend,
	}
)

// reconcile ends what only one side still knows, so that nothing waits for ever: a turn of
// which no more will be heard, and one on the machine that nobody could see or answer.
// If neither side has lost anything, it changes nothing. It is harmless to repeat until a
// later arrival has been applied.
func (f *feed) reconcile(standing command.Standing) error {
	v := f.service.store.View(f.link.Current())
	progress, err := v.Progress(f.machine.ID)
	if err != nil {
		return err
	}
	agents, err := v.AgentsOn(f.machine.ID)
	if err != nil {
		return err
	}
	why, reported := lostByServer, progress.Reported
	if reported.Outbox != standing.Stored.Outbox {
		if reported.Outbox != "" {
			why = lostByMachine
		}
		reported = command.Position{Outbox: standing.Stored.Outbox}
	}
	missed := reported.Seq < standing.Stored.Seq
	reported.Seq = max(reported.Seq, standing.Stored.Seq)
	for _, agent := range agents {
		held := command.Holding{Work: command.Work{Agent: agent.ID}}
		if i := slices.IndexFunc(standing.Agents, func(h command.Holding) bool { return h.Agent == agent.ID }); i >= 0 {
			held = standing.Agents[i]
		}
		coming := slices.Concat(held.Queued, standing.Ended)
		if !missed { // Otherwise a running turn may wait for an answer to a request that is gone.
			coming = append(coming, held.Running...)
		}
		if agent.OpenTurns > 0 || held.Seq > progress.Last {
			err = f.cutLost(v, held.Work, coming, why)
		}
		if err == nil {
			err = f.haltUnknown(v, held)
		}
		if err != nil {
			return err
		}
	}
	if reported == progress.Reported {
		return nil
	}
	return f.update(func(c *change) error { return c.SetReported(f.machine.ID, reported) })
}

// cutLost ends the turns that an agent has taken, but for those whose end is coming.
func (f *feed) cutLost(v store.View, taken command.Work, coming []string, why command.Ended) error {
	err := f.update(func(c *change) error {
		if err := c.NumberWorkAbove(f.machine.ID, taken.Seq); err != nil {
			return err
		}
		return c.acknowledge(f.machine.ID, taken)
	})
	if err != nil {
		return err
	}
	turns, err := v.OpenTurns(taken.Agent)
	if err != nil {
		return err
	}
	slices.Sort(coming)
	lost := slices.DeleteFunc(turns, func(t store.Turn) bool {
		_, comes := slices.BinarySearch(coming, t.ID)
		return comes || t.Status == api.TurnWaiting
	})
	return f.service.eachOpen(f.link.Current(), lost, func(c *change, turn store.Turn) error { return c.conclude(turn, why) })
}

// haltUnknown interrupts an agent's turns that are not open here. The last goes first, so
// that none starts because the one ahead of it has ended.
func (f *feed) haltUnknown(v store.View, held command.Holding) error {
	var unknown []string
	for _, id := range slices.Backward(slices.Concat(held.Running, held.Queued)) {
		if turn, err := v.Turn(id); errors.Is(err, store.ErrNotFound) || err == nil && turn.Status.Ended() {
			unknown = append(unknown, id)
		} else if err != nil {
			return err
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	return f.update(func(c *change) (err error) {
		for _, id := range unknown {
			if err == nil {
				err = c.queue(f.machine.ID, held.Agent, "", &store.Command{Halt: &command.Halt{Action: command.Interrupt, Turn: id}})
			}
		}
		return err
	})
}
