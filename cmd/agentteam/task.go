package main

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

func taskCommand() *cobra.Command {
	return commandFamily("task", "Create, hand over and follow tasks", taskCreateCommand(), taskListCommand(), taskShowCommand(), taskClaimCommand(),
		taskAssignCommand(), taskStatusCommand("done", "Mark a task as done", api.TaskDone), taskStatusCommand("cancel", "Give a task up", api.TaskCancelled),
		taskStatusCommand("reopen", "Make a task open again; an agent that has it is woken", api.TaskOpen), taskSetCommand())
}

// listingFlags adds what selects a page of tasks, review requests or schedules.
func listingFlags(cmd *cobra.Command) *client.Listing {
	var listing client.Listing
	cmd.Flags().BoolVarP(&listing.All, "all", "a", false, "include those that have ended")
	cmd.Flags().IntVarP(&listing.Limit, "limit", "n", 50, "show at most `N`, up to 200")
	cmd.Flags().StringVar(&listing.Cursor, "cursor", "", "go on from the `CURSOR` that the page before printed")
	return &listing
}

// printPage prints a page as JSON or as a table, and says if it is empty or not the last.
func printPage[T any](cmd *cobra.Command, asJSON bool, page any, items []T, next, ifNone string, table func(io.Writer, []T) error) error {
	switch {
	case asJSON:
		return printJSON(cmd.OutOrStdout(), page)
	case len(items) == 0:
		cmd.PrintErrln(ifNone)
		return nil
	case next != "":
		defer cmd.PrintErrln("For older ones, add --cursor", shellWord(next))
	}
	return table(cmd.OutOrStdout(), items)
}

func taskCreateCommand() *cobra.Command {
	var task api.NewTask
	cmd := &cobra.Command{
		Use: "create TITLE", Short: "Create a task, and print its number", Args: takesAtLeast("TITLE"),
		Example: "  agentteam task create \"Fix the flaky login test\" --for fixer\n  agentteam task create \"Write the notes\" --in release",
	}
	cmd.Flags().StringVar(&task.Assignee, "for", "", "the agent or person that gets it, by `NAME`, or me; an agent is woken")
	cmd.Flags().StringVar(&task.Conversation, "in", "", "the `CHANNEL` whose members see it (default where you talk to the assignee)")
	cmd.Flags().StringVarP(&task.Description, "description", "d", "", "`TEXT` that says more")
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		task.Title = strings.Join(args, " ")
		made, err := c.CreateTask(cmd.Context(), task)
		if err == nil {
			fmt.Fprintln(cmd.OutOrStdout(), made.Number)
		}
		return reportTask(cmd, made, err)
	})
}

func reportTask(cmd *cobra.Command, task api.Task, err error) error {
	if err == nil {
		cmd.PrintErrln(printable(fmt.Sprintf("Task %d in %s is %s, with %s.", task.Number, task.Conversation.Name, spaced(task.Status), assigneeName(task))))
	}
	return err
}

// spaced is a status as people write it.
func spaced[S ~string](status S) string { return strings.ReplaceAll(string(status), "_", " ") }

func assigneeName(task api.Task) string {
	return cmp.Or(task.Assignee, &api.Member{Name: "nobody"}).Name
}

func taskListCommand() *cobra.Command {
	var filter client.TaskFilter
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List the tasks in your conversations", Args: takes()}
	cmd.Flags().StringVar(&filter.Assignee, "for", "", "only those of `NAME`, or of me")
	cmd.Flags().StringVar(&filter.Conversation, "in", "", "only those in `CONVERSATION`")
	listing := listingFlags(cmd)
	return listingCommand(cmd, func(c *client.Client, _ []string, asJSON bool) error {
		filter.Listing = *listing
		page, err := c.Tasks(cmd.Context(), filter)
		if err != nil {
			return err
		}
		return printPage(cmd, asJSON, page, page.Tasks, page.Next, `No tasks. "agentteam task create TITLE --for AGENT" makes one, and --all shows those that have ended.`, printTasks)
	})
}

func printTasks(w io.Writer, tasks []api.Task) error {
	table := newTable(w, "TASK", "STATUS", "WITH", "IN", "TITLE")
	for _, task := range tasks {
		table.row(strconv.FormatInt(task.Number, 10), spaced(task.Status), assigneeName(task), task.Conversation.Name, oneLine(task.Title, 70))
	}
	return table.Flush()
}

func taskShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show TASK", Short: "Show a task with its description and note", Args: takes("TASK")}
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		task, err := c.Task(cmd.Context(), args[0])
		if err != nil || asJSON {
			return printJSONUnless(err, cmd, task)
		}
		text := fmt.Sprintf("Task %d: %s\nMade by %s in %s, %s. It is %s, with %s.\n", task.Number, task.Title,
			task.Creator.Name, task.Conversation.Name, localTime(task.Created), spaced(task.Status), assigneeName(task))
		text += either(task.Description != "", "\n"+task.Description+"\n", "") + either(task.Note != "", "\nNote: "+task.Note+"\n", "")
		_, err = io.WriteString(cmd.OutOrStdout(), prose(text))
		return err
	})
}

func printJSONUnless(err error, cmd *cobra.Command, value any) error {
	if err != nil {
		return err
	}
	return printJSON(cmd.OutOrStdout(), value)
}

func taskClaimCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "claim TASK", Short: "Start on a task yourself, unless someone else has it", Args: takes("TASK")}
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		task, err := c.ClaimTask(cmd.Context(), args[0])
		return reportTask(cmd, task, err)
	})
}

// changingTask makes a command that changes the task in its first argument.
func changingTask(cmd *cobra.Command, change func(args []string) api.TaskChange) *cobra.Command {
	cmd.Flags().String("note", "", "`TEXT` on its progress or result")
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		to := change(args)
		to.Note = givenFlag(cmd, "note")
		if to == (api.TaskChange{}) {
			return fmt.Errorf(`nothing to change; see "%s --help"`, cmd.CommandPath())
		}
		task, err := c.ChangeTask(cmd.Context(), args[0], to)
		return reportTask(cmd, task, err)
	})
}

// givenFlag is nil for a flag that was left out.
func givenFlag(cmd *cobra.Command, name string) *string {
	if flag := cmd.Flags().Lookup(name); flag.Changed {
		return new(flag.Value.String())
	}
	return nil
}

func taskAssignCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "assign TASK NAME", Short: "Hand a task to a person or an agent, which is woken", Args: takes("TASK", "NAME")}
	return changingTask(cmd, func(args []string) api.TaskChange { return api.TaskChange{Assignee: &args[1]} })
}

func taskStatusCommand(verb, short string, status api.TaskStatus) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " TASK", Short: short, Args: takes("TASK")}
	return changingTask(cmd, func([]string) api.TaskChange { return api.TaskChange{Status: &status} })
}

func taskSetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "set TASK", Short: "Change a task's text, assignee or conversation", Args: takes("TASK")}
	cmd.Flags().String("title", "", "its new `TITLE`")
	cmd.Flags().StringP("description", "d", "", "its new description, as `TEXT`")
	cmd.Flags().String("for", "", "hand it to `NAME`, or with \"\" to nobody")
	cmd.Flags().String("in", "", "move it to `CONVERSATION`")
	return changingTask(cmd, func([]string) api.TaskChange {
		return api.TaskChange{Title: givenFlag(cmd, "title"), Description: givenFlag(cmd, "description"), Assignee: givenFlag(cmd, "for"), Conversation: givenFlag(cmd, "in")}
	})
}
