package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/endpoint"
)

func cpCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "cp SOURCE... TARGET",
		Short: "Copy files and directories to or from a machine",
		Long: "Copy files and directories to or from a machine. One side is MACHINE:FOLDER[/PATH].\n" +
			"As with cp, sources go into a TARGET that is a directory, and DIR/. means what is in DIR.\n" +
			"An upload is written whole or not at all.",
		Example: "  agentteam cp notes.md assets laptop:app/docs/\n  agentteam cp laptop:app/dist .",
		GroupID: groupClient,
		Args: func(cmd *cobra.Command, args []string) error {
			return takes("SOURCE", "TARGET")(cmd, args[:min(len(args), 2)])
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			sources, target := args[:len(args)-1], args[len(args)-1]
			if slices.ContainsFunc(sources, func(source string) bool { return isRemote(source) == isRemote(target) }) {
				return errors.New(`either the sources or the target must be MACHINE:FOLDER/PATH, and not both: write a local name that has a colon as "./NAME"`)
			}
			c, err := connect(cmd)
			if err != nil {
				return err
			}
			if isRemote(target) {
				return upload(cmd, c, sources, target, force)
			}
			return forEach(sources, func(source string) error { return download(cmd, c, source, target, len(sources) > 1, force) })
		},
	}
	cmd.Flags().BoolVarP(&force, "force", "f", false, "replace files that exist; on a machine they go to the trash")
	acceptRecursive(cmd)
	return cmd
}

// forEach stops at the first argument that fails, and names it if there are several.
func forEach(args []string, do func(arg string) error) error {
	for _, arg := range args {
		if err := do(arg); err != nil && len(args) > 1 {
			return fmt.Errorf("%s: %w", printable(arg), err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// acceptRecursive takes the flag that fingers type by habit.
func acceptRecursive(cmd *cobra.Command) {
	cmd.Flags().BoolP("recursive", "r", true, "directories are always taken whole")
	cmd.Flags().Lookup("recursive").Hidden = true
}

// isRemote goes by scp's rule: a colon comes before any slash.
func isRemote(arg string) bool {
	machine, _, found := strings.Cut(filepath.ToSlash(arg), ":")
	return found && machine != "" && !strings.Contains(machine, "/") && filepath.VolumeName(arg) == ""
}

// nameOf is what a source is called inside a target directory.
func nameOf(source string) string {
	if name := path.Base(filepath.ToSlash(source)); name != ".." && name != "/" {
		return name
	}
	return "."
}

func upload(cmd *cobra.Command, c *client.Client, sources []string, target string, force bool) error {
	dir, err := parseFolder(target)
	if err != nil {
		return err
	}
	rename := ""
	if len(sources) == 1 && dir.Path != "" && !strings.HasSuffix(target, "/") && nameOf(target) != "." {
		place, err := c.Check(cmd.Context(), dir, 0)
		if err != nil {
			return err
		} else if !place.Safe {
			return place.Refusal
		}
		if place.Existing == nil || place.Existing.Kind != string(endpoint.KindDirectory) {
			dir.Path, rename = path.Split(dir.Path)
		}
	}
	var bundle client.Bundle
	for _, source := range sources {
		if err := bundle.Add(source, cmp.Or(rename, nameOf(source))); err != nil {
			return err
		}
	}
	for _, left := range bundle.LeftOut {
		cmd.PrintErrf("Left out %s: %s.\n", printable(left[0]), left[1])
	}
	progress, done := showProgress("uploading", bundle.Bytes)
	change, err := c.Upload(cmd.Context(), dir, &bundle, force, progress)
	if done(); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Uploaded %s.\n", amount(change.Files, change.Bytes))
	hintTrash(cmd, dir, change.Trashed)
	return nil
}

func download(cmd *cobra.Command, c *client.Client, source, target string, several, force bool) error {
	from, err := parseFolder(source)
	if err != nil {
		return err
	}
	if info, err := os.Stat(target); err == nil && info.IsDir() {
		_, inMachine, _ := strings.Cut(source, ":")
		target = filepath.Join(target, nameOf(inMachine))
	} else if several || strings.HasSuffix(filepath.ToSlash(target), "/") {
		return fmt.Errorf("%s is not a directory: make it first", target)
	}
	arriving, err := c.Download(cmd.Context(), from)
	if err != nil {
		return err
	}
	defer arriving.Close()
	progress, done := showProgress("downloading", arriving.Size)
	err = arriving.SaveAs(target, force, progress)
	if done(); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Downloaded %s to %s.\n", amount(arriving.Files, arriving.Bytes), printable(target))
	return nil
}

// showProgress draws a bar on a terminal, for the bytes that are written to it.
func showProgress(what string, size int64) (progress io.Writer, done func()) {
	if size == 0 || !isTerminal(os.Stderr) {
		return io.Discard, func() {}
	}
	bar := progressbar.NewOptions64(size,
		progressbar.OptionSetDescription(what), progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionShowBytes(true), progressbar.OptionShowCount(), progressbar.OptionUseIECUnits(true),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetWidth(20))
	return forgivingBar{bar}, func() { _ = bar.Clear() }
}

// forgivingBar does not fail a copy whose files have grown since they were counted.
type forgivingBar struct{ bar *progressbar.ProgressBar }

func (f forgivingBar) Write(p []byte) (int, error) {
	_ = f.bar.Add(len(p))
	return len(p), nil
}

func amount(files int, bytes int64) string {
	return fmt.Sprintf("%s (%s)", english.Plural(files, "file", ""), humanize.IBytes(uint64(bytes)))
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "check MACHINE:FOLDER/PATH", Short: "See whether a path is a safe place to write", Args: takes("MACHINE:FOLDER/PATH")}
	size := cmd.Flags().String("size", "0", "how much would be written, such as 300MB")
	return listingCommand(cmd, func(c *client.Client, args []string, asJSON bool) error {
		at, err := parseFolder(args[0])
		if err != nil {
			return err
		}
		bytes, err := humanize.ParseBytes(*size)
		if err != nil {
			return fmt.Errorf("%q is not a size: write it as 300MB or 2GiB", *size)
		}
		place, err := c.Check(cmd.Context(), at, int64(min(bytes, 1<<62)))
		if err == nil && asJSON {
			err = printJSON(cmd.OutOrStdout(), place)
		}
		switch {
		case err != nil:
			return err
		case !place.Safe:
			return place.Refusal
		case asJSON:
			return nil
		}
		there := "Nothing is there yet."
		if e := place.Existing; e != nil {
			there = either(e.Kind == string(endpoint.KindDirectory), "It is a directory.",
				fmt.Sprintf("A write would replace a file of %s, changed %s.", humanize.IBytes(uint64(e.Size)), humanize.Time(e.Modified)))
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Writable, with %s free. %s\n", humanize.IBytes(uint64(place.Free)), there)
		return nil
	})
}
