package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

func agentCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Create an agent on one of your machines", Args: takes("NAME"),
		Example: "  agentteam agent create fixer --machine laptop --runtime claude --folder app\n  agentteam agent create porter --runtime codex --folder app --worktree",
	}
	var in api.NewAgent
	cmd.Flags().StringVar(&in.Machine, "machine", "", "the `MACHINE` that it runs on (default: your only one)")
	cmd.Flags().StringVar(&in.Runtime, "runtime", "", "a `RUNTIME` that \"agentteam runtimes\" lists (default: the only one that is ready)")
	cmd.Flags().StringVar(&in.Folder, "folder", "", "a `FOLDER` that is shared writable (default: a new one of its own)")
	cmd.Flags().BoolVar(&in.Worktree, "worktree", false, "work in a git worktree and on a branch of its own")
	cmd.Flags().StringVar(&in.Resume, "resume", "", "go on with the Claude Code or Codex conversation of this `ID`")
	settings := settingFlags(cmd)
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		ctx := cmd.Context()
		set, err := settings()
		if err != nil {
			return err
		}
		in.Name, in.Model, in.Mode, in.Instructions = args[0], orZero(set.Model), orZero(set.Mode), orZero(set.Instructions)
		if machine, folder, both := strings.Cut(in.Folder, ":"); both && (in.Machine == "" || strings.EqualFold(in.Machine, machine)) {
			in.Machine, in.Folder = machine, folder
		}
		if in.Machine == "" {
			if in.Machine, err = onlyMachine(ctx, c, "with --machine"); err != nil {
				return err
			}
		}
		if in.Runtime == "" {
			if in.Runtime, err = onlyRuntime(ctx, c, in.Machine); err != nil {
				return err
			}
		}
		agent, err := c.CreateAgent(ctx, in)
		if err != nil {
			return err
		} else if asJSON {
			return printJSON(cmd.OutOrStdout(), agent)
		}
		cmd.PrintErrln(prose(fmt.Sprintf("Created %s: %s in %s%s, mode %s.",
			agent.Name, agent.Runtime, placeOf(agent), either(agent.Branch == "", "", " on the branch "+agent.Branch), modeName(agent.Mode))))
		if agent.Warning != "" {
			cmd.PrintErrln("It cannot work yet:", prose(agent.Warning))
		}
		cmd.PrintErrf("Talk to it: agentteam send %s \"TEXT\" --wait\n", shellWord(agent.Name))
		return nil
	})
}

func orZero[T any](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}

// ownMachines leaves out those on which the caller is a guest.
func ownMachines(ctx context.Context, c *client.Client) ([]api.Machine, error) {
	machines, err := c.Machines(ctx)
	return slices.DeleteFunc(machines, func(m api.Machine) bool { return m.Guest }), err
}

// onlyMachine is the caller's machine, or an error that says how to name one of several.
func onlyMachine(ctx context.Context, c *client.Client, how string) (string, error) {
	machines, err := ownMachines(ctx, c)
	var names []string
	for _, machine := range machines {
		if !machine.Revoked {
			names = append(names, machine.Name)
		}
	}
	switch {
	case err != nil:
		return "", err
	case len(names) == 0:
		return "", errors.New(`you have no machine yet: "agentteam machine invite" adds one`)
	case len(names) > 1:
		return "", fmt.Errorf("you have several machines: name one %s (%s)", how, strings.Join(names, ", "))
	}
	return names[0], nil
}

func onlyRuntime(ctx context.Context, c *client.Client, machine string) (string, error) {
	runtimes, err := c.Runtimes(ctx, machine)
	var ready []string
	for _, runtime := range runtimes {
		if runtime.Code == "" {
			ready = append(ready, runtime.Name)
		}
	}
	switch {
	case err != nil:
		return "", err
	case len(ready) == 0:
		return "", fmt.Errorf(`no runtime is ready on %s: "agentteam runtimes %[1]s" says what each needs`, machine)
	case len(ready) > 1:
		return "", fmt.Errorf("%s has several runtimes: name one with --runtime (%s)", machine, strings.Join(ready, ", "))
	}
	return ready[0], nil
}

func agentSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "set NAME", Short: "Change an agent's model, mode or instructions, from its next turn on", Args: takes("NAME"),
		Example: "  agentteam agent set fixer --mode accept-edits\n  agentteam agent set fixer --model \"\"    # back to the runtime's own choice",
	}
	settings := settingFlags(cmd)
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		change, err := settings()
		if err != nil {
			return err
		} else if change == (api.AgentChange{}) {
			return errors.New("nothing to change: give --model, --mode, --instructions or --instructions-file")
		}
		agent, err := c.ChangeAgent(cmd.Context(), args[0], change)
		if err != nil {
			return err
		} else if asJSON {
			return printJSON(cmd.OutOrStdout(), agent)
		}
		return printAgent(cmd.OutOrStdout(), agent)
	})
}

const modeNames = "plan, ask, accept-edits or allow-all"

func modeName(mode api.Mode) string { return strings.ReplaceAll(string(mode), "_", "-") }

// settingFlags adds the flags for what can be changed later. The result reads those that were given.
func settingFlags(cmd *cobra.Command) func() (api.AgentChange, error) {
	flags := cmd.Flags()
	model := flags.String("model", "", "a `MODEL` of the runtime, or PROVIDER/MODEL from the machine's profile")
	mode := flags.String("mode", "", "the `MODE`: "+modeNames+"; a new agent asks")
	instructions := flags.String("instructions", "", "`TEXT` to add to the runtime's own instructions")
	file := flags.String("instructions-file", "", "the same from a `FILE`")
	cmd.MarkFlagsMutuallyExclusive("instructions", "instructions-file")
	return func() (change api.AgentChange, err error) {
		if flags.Changed("model") {
			change.Model = new(strings.TrimSpace(*model))
		}
		if flags.Changed("mode") {
			change.Mode = new(api.Mode(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(*mode)), "-", "_")))
			if *change.Mode == "" || !change.Mode.Valid() {
				return change, fmt.Errorf("%q is not a mode: use %s", *mode, modeNames)
			}
		}
		if flags.Changed("instructions-file") {
			source, err := os.Open(*file)
			if err != nil {
				return change, err
			}
			defer source.Close()
			text, err := readMessageText(source, *file)
			return api.AgentChange{Model: change.Model, Mode: change.Mode, Instructions: &text}, err
		}
		if flags.Changed("instructions") {
			change.Instructions = instructions
		}
		return change, nil
	}
}

// readMessageText reads text as an editor or a shell saved it, and no more than a message can hold.
func readMessageText(source io.Reader, name string) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), api.MaxMessage+1))
	if len(text) > api.MaxMessage {
		return "", fmt.Errorf(`%s has more than %d KiB of text: shorten it, or send it as a file with "send --attach"`, name, api.MaxMessage>>10)
	}
	return strings.TrimRight(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n"), err
}
