package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

// interruptPatience keeps Ctrl-C quick when the server is out of reach.
const interruptPatience = 5 * time.Second

// followOwn shows the turns that this command asked for, and which Ctrl-C therefore ends.
func followOwn(cmd *cobra.Command, c *client.Client, in api.Conversation, sent api.Sent, approve bool) error {
	ctrlC := make(chan os.Signal, 1)
	signal.Notify(ctrlC, os.Interrupt)
	f := newFollower(cmd, c, in)
	for _, turn := range sent.Turns {
		f.add(turn).approve = approve
	}
	err := f.follow(sent.Cursor)
	signal.Stop(ctrlC)
	if len(ctrlC) == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(cmd.Context()), interruptPatience)
	defer cancel()
	for _, turn := range f.turns {
		if turn.Status.Ended() {
			continue
		}
		halt, err := c.InterruptTurn(ctx, turn.ID)
		if err != nil {
			return fmt.Errorf("the turn may still run: %s\nTry again: agentteam agent interrupt %s", err.Error(), shellWord(turn.Agent.Name))
		}
		f.screen.note(styleBold, "\nInterrupted "+turn.Agent.Name+either(halt.Waiting, ", as soon as its machine is back.", "."))
	}
	return err
}

func watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "watch AGENT", Short: "Show an agent's turns as they happen, and answer its requests", Args: takes("AGENT"),
		Long: `Shows the turns that an agent has running or waiting, from their start, as "send --wait" does.
With none, it shows the last turn again. Ctrl-C only stops watching.`,
	}
	approve := cmd.Flags().Bool("approve", false, "say yes to the permission requests of these turns")
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		ctx := cmd.Context()
		// A turn's events all come after a cursor that was taken before the turn was read.
		start, err := c.History(ctx, args[0], client.Page{Limit: 1})
		if err != nil {
			return err
		}
		turns, err := openOrLastTurns(ctx, c, args[0])
		if err != nil {
			return err
		}
		f := newFollower(cmd, c, api.Conversation{})
		for _, turn := range turns {
			f.add(turn).approve = *approve
		}
		if f.requests, err = c.Approvals(ctx, args[0]); err != nil {
			return err
		}
		return f.follow(start.Cursor)
	})
}

// openOrLastTurns is oldest first.
func openOrLastTurns(ctx context.Context, c *client.Client, agent string) (open []api.Turn, err error) {
	// Conversations run side by side, so a turn that is open may lie behind some that have ended.
	const lookBehind = 50
	var ended []api.Turn
	for turn, err := range turnsOf(ctx, c, agent) {
		if err != nil {
			return nil, err
		} else if !turn.Status.Ended() {
			open = append(open, turn)
		} else if ended = append(ended, turn); len(ended) == lookBehind {
			break
		}
	}
	if slices.Reverse(open); len(open) > 0 {
		return open, nil
	} else if len(ended) > 0 {
		return ended[:1], nil
	}
	return nil, errors.New(agent + ` has had no message yet: "agentteam send" gives it one`)
}
