package cluster

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/agentteam/agentteam/server/store"
)

const (
	beatInterval = time.Second
	redialPause  = 200 * time.Millisecond
	// shedAfter is how long a node without the database keeps its links. Then the daemons
	// try the others, which may still have it.
	shedAfter = 3 * time.Second
	// remindAfter is how often it then logs why it cannot rejoin.
	remindAfter = 30 * time.Second
)

// keepAttending passes on every notice, and nil wherever some may be missing.
func (n *Node) keepAttending(ctx context.Context, notices chan<- *store.Notice) {
	defer close(notices)
	for attendance := n.first; attendance != nil; attendance = n.reattend(ctx) {
		if attendance != n.first {
			notices <- nil
		}
		err := n.listen(ctx, attendance, notices)
		attendance.Close()
		if ctx.Err() != nil {
			return
		}
		n.Logger.Error("lost the database; will keep trying", "error", err)
		n.attending.Store(false)
		n.Store.Sever()
		notices <- nil
	}
}

func (n *Node) listen(ctx context.Context, attendance *store.Attendance, notices chan<- *store.Notice) error {
	for due := time.Now(); ; {
		if !time.Now().Before(due) {
			company, err := attendance.Beat(ctx)
			if err != nil {
				return err
			}
			n.company.Store(company)
			due = time.Now().Add(beatInterval)
		}
		notice, err := attendance.Next(ctx, due)
		if err != nil {
			return err
		}
		if notice != nil {
			if notice.Joined {
				due = time.Now()
			}
			notices <- notice
		}
	}
}

// reattend returns nil only when ctx ends.
func (n *Node) reattend(ctx context.Context) *store.Attendance {
	shed := time.AfterFunc(shedAfter, func() {
		if n.company.Load() {
			n.Logger.Warn("ending the links, so that machines try other nodes", "machines", n.dismissAll())
		}
	})
	defer shed.Stop()
	for told := time.Now(); ctx.Err() == nil; {
		attendance, err := n.Store.Attend(ctx, n.self)
		if err == nil {
			n.attending.Store(true)
			n.Logger.Info("the database is back")
			if err := n.writeStamp(n.self); err != nil {
				n.Logger.Error("cannot write to the blobs directory", "error", err)
			}
			return attendance
		}
		if time.Since(told) > remindAfter && ctx.Err() == nil {
			told = time.Now()
			n.Logger.Error("still without the database", "error", err)
		}
		pause(ctx, redialPause)
	}
	return nil
}

func (n *Node) hear(ctx context.Context, notice *store.Notice) {
	if notice == nil {
		n.seatsInDoubt.Store(true)
		n.Chat.Missed()
		notice = &store.Notice{Revoked: true, Rescheduled: true}
	}
	if notice.Revoked {
		n.Store.HearRevocation()
		n.keysInDoubt.Store(true)
		raise(n.upkeep)
	}
	if notice.Rescheduled {
		n.Reschedule()
	}
	if notice.From != n.URL {
		if notice.Gap {
			n.Chat.Missed()
		}
		for _, live := range notice.Live {
			n.Chat.HearLive(live)
		}
	}
	n.Chat.Hear(*notice)
	err := n.hearSeats(ctx, notice.Seats)
	if notice.DeletedMemory != "" {
		err = errors.Join(err, n.ForgetMemory(notice.DeletedMemory))
	}
	if err != nil && ctx.Err() == nil {
		n.Logger.Warn("cannot follow a change on another node", "error", err)
	}
}

// keepUp clears up after nodes that have gone, which every node does, and checks what is in doubt.
func (n *Node) keepUp(ctx context.Context) {
	for failing := false; ; {
		select {
		case <-time.After(beatInterval):
		case <-n.upkeep:
		case <-ctx.Done():
			return
		}
		if !n.attending.Load() {
			continue
		}
		gone, err := n.Store.ClearStoppedNodes(ctx, n.URL)
		for _, url := range gone {
			n.Logger.Info("a node has gone", "node", url)
		}
		err = errors.Join(err, settle(ctx, &n.keysInDoubt, n.dropRevoked), settle(ctx, &n.seatsInDoubt, n.retakeSeats), n.Store.ExpireSeats(ctx, vacancy))
		if err != nil && !failing && ctx.Err() == nil {
			n.Logger.Error("cannot keep up with the other nodes", "error", err)
		}
		failing = err != nil
	}
}

// settle runs check if there is a doubt, which stays if that fails.
func settle(ctx context.Context, doubt *atomic.Bool, check func(context.Context) error) (err error) {
	if doubt.Swap(false) {
		if err = check(ctx); err != nil {
			doubt.Store(true)
		}
	}
	return err
}
