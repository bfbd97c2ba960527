package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/agentteam/agentteam/daemon/tools"
)

func execCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "exec [TOOL [ARGUMENT...] [flags]]",
		Short: "Call one of an agent's tools, from a command that the agent runs",
		Long: `Call one of an agent's tools, from a command that the agent runs.

Without TOOL it lists them, and "agentteam exec TOOL --help" describes one. The daemon
gives an agent's processes the credential, so this does not work in your own terminal.`,
		Example: `  agentteam exec send_message "The tests pass" --files report.html
  make test 2>&1 | tail | agentteam exec update_task 7 --note -`,
		GroupID:            groupDesktop,
		DisableFlagParsing: true, // The daemon says which there are.
		RunE: func(cmd *cobra.Command, args []string) error {
			credential := os.Getenv(tools.ExecVariable)
			helpOnly := len(args) == 0 || args[0] == "-h" || args[0] == "--help"
			if helpOnly && credential == "" {
				return cmd.Help()
			}
			bridge, err := tools.Dial(cmd.Context(), credential)
			if err != nil {
				return err
			}
			defer bridge.Close()
			usages, err := bridge.Tools(cmd.Context())
			switch {
			case err != nil:
				return err
			case len(usages) == 0:
				return errors.New("exec_tools in the machine's profile exposes none of this agent's tools")
			case helpOnly:
				return printTools(cmd.OutOrStdout(), usages)
			}
			i := slices.IndexFunc(usages, func(u tools.Usage) bool { return strings.EqualFold(dashed(u.Name), dashed(args[0])) })
			if i < 0 {
				return fmt.Errorf(`there is no tool %q here; "agentteam exec" lists those that there are`, args[0])
			}
			return runTool(cmd, bridge, usages[i], args[1:])
		},
	}
}

func dashed(name string) string { return strings.ReplaceAll(name, "_", "-") }

func printTools(w io.Writer, usages []tools.Usage) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, usage := range usages {
		fmt.Fprintf(table, "%s\t%s\n", usage.Name, usage.Description)
	}
	fmt.Fprintln(table, "\n\"agentteam exec TOOL --help\" describes one.")
	return table.Flush()
}

func runTool(cmd *cobra.Command, bridge *tools.Exec, usage tools.Usage, args []string) error {
	flags, values := flagsOf(usage)
	err := flags.Parse(args)
	if errors.Is(err, pflag.ErrHelp) {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n\nUsage:\n  agentteam exec %s [flags]\n\n%s\nA text that is given as - is read from standard input.\n", usage.Description,
			strings.TrimSpace(usage.Name+" "+strings.ToUpper(strings.Join(usage.InputSchema.Required, " "))), flags.FlagUsages())
		return err
	}
	if err == nil {
		err = fillRequired(flags, usage.InputSchema.Required)
	}
	if err != nil {
		return fmt.Errorf(`%w; see "agentteam exec %s --help"`, err, usage.Name)
	}
	maps.DeleteFunc(values, func(name string, _ any) bool { return !flags.Changed(name) })
	if err := readDashes(cmd.InOrStdin(), values); err != nil {
		return err
	}
	dir, _ := os.Getwd() // Without it, paths start from the top of the folder.
	result, err := bridge.Call(cmd.Context(), usage.Name, values, dir)
	if err != nil {
		return err
	}
	if result = strings.TrimSuffix(result, "\n"); isTerminal(os.Stdout) {
		result = printableLines(result)
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), result)
	return err
}

// flagsOf gives a flag for each parameter, and pointers to their values.
func flagsOf(usage tools.Usage) (*pflag.FlagSet, map[string]any) {
	flags, values := pflag.NewFlagSet(usage.Name, pflag.ContinueOnError), map[string]any{}
	flags.SetOutput(io.Discard)
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName { return pflag.NormalizedName(dashed(name)) })
	for name, parameter := range usage.InputSchema.Properties {
		help := strings.TrimSpace(parameter.Description + " " + strings.Join(parameter.Enum, "|"))
		switch parameter.Type {
		case "integer":
			values[name] = flags.Int64(name, 0, help)
		case "boolean":
			values[name] = flags.Bool(name, false, help)
		case "array":
			values[name] = flags.StringArray(name, nil, help+" (one for each use of the flag)")
		default:
			values[name] = flags.String(name, "", help)
		}
	}
	return flags, values
}

// fillRequired gives the arguments, in order, to the required parameters that no flag has set.
func fillRequired(flags *pflag.FlagSet, required []string) error {
	args := flags.Args()
	for _, name := range required {
		if flags.Changed(name) {
			continue
		}
		if len(args) == 0 {
			return fmt.Errorf("%s is missing", strings.ToUpper(name))
		}
		if err := flags.Set(name, args[0]); err != nil {
			return err
		}
		args = args[1:]
	}
	if len(args) > 0 {
		return fmt.Errorf("%q is one argument too many", args[0])
	}
	return nil
}

// readDashes reads standard input for the one text that is "-".
func readDashes(stdin io.Reader, values map[string]any) error {
	var dashes []*string
	for _, value := range values {
		if text, ok := value.(*string); ok && *text == "-" {
			dashes = append(dashes, text)
		}
	}
	if len(dashes) == 0 {
		return nil
	} else if len(dashes) > 1 {
		return errors.New("only one text can come from standard input")
	}
	text, err := io.ReadAll(io.LimitReader(stdin, tools.MaxRequest+1))
	if len(text) > tools.MaxRequest {
		return fmt.Errorf("standard input has more than the %d MiB that a call may have: attach it as a file", tools.MaxRequest>>20)
	}
	*dashes[0] = string(text)
	return err
}
