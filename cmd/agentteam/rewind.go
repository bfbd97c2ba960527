package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/endpoint"
)

const turnHelp = `AGENT stands for that agent's last turn, and no argument for the last turn of any agent.
"agentteam turns AGENT" lists the others.`

func rewindCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "rewind [AGENT|TURN]", Short: "Undo what a turn did to files", Args: takesAtMostOne,
		Long: "Puts back the files that a turn changed. One that has changed since is a conflict, and stays.\nCommits and the conversation stay too.\n\n" + turnHelp,
	}
	request := restoreFlags(cmd)
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		agent, turn, err := findTurn(cmd, c, firstArg(args))
		switch {
		case turn.Status == api.TurnRunning:
			return fmt.Errorf("that turn is still running: wait for it, or run \"agentteam agent interrupt %s\"", turn.Agent.Name)
		case err != nil:
			return err
		case turn.After == "":
			return fmt.Errorf("that turn has no recovery point at its end, so its changes cannot be told from later ones. To see what going back to its start would do: agentteam restore %s %s --preview", placeOf(agent), turn.Before)
		}
		request.Until = turn.After
		return restore(cmd, c, folderOf(agent), turn.Before, *request, asJSON)
	})
}

func folderOf(agent api.Agent) client.Location {
	return client.Location{Machine: agent.Machine.Name, Folder: agent.Folder}
}

// reviewSubject adds the flags of a command that compares two sides of a folder. The
// result finds them, whether they are named outright or by an agent's work.
func reviewSubject(cmd *cobra.Command) func(c *client.Client, args []string) (client.Location, endpoint.Sides, error) {
	sides := sidesFlags(cmd)
	all := cmd.Flags().Bool("all", false, "for an AGENT: all since its work began, commits too")
	return func(c *client.Client, args []string) (at client.Location, _ endpoint.Sides, err error) {
		ref := firstArg(args)
		switch {
		case *all && (ref == "" || strings.Contains(ref, ":") || isID("turn", ref) || *sides != endpoint.Sides{}):
			return at, *sides, errors.New("--all takes an AGENT, and nothing else to compare with")
		case strings.ContainsAny(ref, ":/"):
			at, err = parseFolder(ref)
			return at, *sides, err
		case ref == "" && *sides != endpoint.Sides{}:
			return at, *sides, errors.New("name an AGENT or a MACHINE:FOLDER to compare")
		case *all || *sides != endpoint.Sides{}:
			agent, err := c.Agent(cmd.Context(), ref)
			if err == nil && *all {
				*sides, err = startOfWork(cmd.Context(), c, agent)
			}
			return folderOf(agent), *sides, err
		}
		agent, turn, err := findTurn(cmd, c, ref)
		if refused(err) {
			err = fmt.Errorf("%w\nFor a folder, write MACHINE:FOLDER", err)
		} else if err == nil && turn.After == "" {
			cmd.PrintErrf("It is %s, so this is all that has changed since its start.\n", printable(string(turn.Status)))
		}
		return folderOf(agent), endpoint.Sides{Point: turn.Before, To: turn.After}, err
	}
}

// startOfWork is a commit or, outside a repository, the point before the agent's first turn.
func startOfWork(ctx context.Context, c *client.Client, agent api.Agent) (start endpoint.Sides, err error) {
	if agent.Base != "" {
		return endpoint.Sides{Ref: agent.Base}, nil
	}
	for turn, err := range turnsOf(ctx, c, agent.ID) {
		if err != nil {
			return start, err
		} else if turn.Before != "" {
			start.Point = turn.Before
		}
	}
	if start.Point == "" {
		return start, fmt.Errorf("%s has not worked yet", agent.Name)
	}
	return start, nil
}

// findTurn finds a turn that has a recovery point at its start, and says which unless it was named.
func findTurn(cmd *cobra.Command, c *client.Client, ref string) (agent api.Agent, turn api.Turn, err error) {
	ctx := cmd.Context()
	if isID("turn", ref) {
		if turn, err = c.Turn(ctx, ref); err == nil {
			agent, err = c.Agent(ctx, turn.Agent.ID)
		}
	} else if agent, turn, err = lastTurn(ctx, c, ref); err == nil {
		cmd.PrintErrf("The last turn of %s, %s (%s)%s\n", printable(agent.Name), localTime(turn.Started), printable(turn.ID),
			either(turn.Changed == 0 && turn.After != "", `, changed no file. "agentteam turns `+shellWord(agent.Name)+`" lists earlier ones.`, ":"))
	}
	if err == nil && turn.Before == "" {
		err = fmt.Errorf(`that turn (%s) has no recovery point: "agentteam points %s" lists those that there are`, turn.Status, placeOf(agent))
	}
	return agent, turn, err
}

// lastTurn is the newest that has started: of one agent, or with "" of any.
func lastTurn(ctx context.Context, c *client.Client, name string) (owner api.Agent, last api.Turn, err error) {
	agents := make([]api.Agent, 1)
	if name == "" {
		agents, err = c.Agents(ctx)
	} else {
		agents[0], err = c.Agent(ctx, name)
	}
	if err != nil {
		return owner, last, err
	}
	for _, agent := range agents {
		for turn, err := range turnsOf(ctx, c, agent.ID) {
			if err != nil {
				return owner, last, err
			} else if turn.Started.IsZero() || isInstruction(ctx, c, turn) {
				continue
			}
			if turn.Started.After(last.Started) {
				owner, last = agent, turn
			}
			break
		}
	}
	if last.ID == "" {
		return owner, last, errors.New(either(name == "", "no agent has had a turn yet; for a folder, name it as MACHINE:FOLDER", name+" has had no turn yet"))
	}
	return owner, last, nil
}

// isInstruction tells a message such as /stop, which no runtime saw, from work whose
// recovery point failed. Passing over that would rewind the wrong turn.
func isInstruction(ctx context.Context, c *client.Client, turn api.Turn) bool {
	if turn.Before != "" || turn.Status != api.TurnCompleted {
		return false
	}
	message, err := c.Message(ctx, turn.Message)
	return err == nil && strings.HasPrefix(message.Text, "/")
}
