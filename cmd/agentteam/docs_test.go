package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fenced       = regexp.MustCompile("(?s)```.*?```")
	markdownLink = regexp.MustCompile(`\]\(([^)#\s]*)#?([^)\s]*)\)`)
	headingLine  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^a-z0-9_ -]`)
	commandLine  = regexp.MustCompile("(?m)(?:^|`|bin/|[|] |[$][(])agentteam ([a-z][^`|#)\n]*)")
	commandWord  = regexp.MustCompile(`^[a-z][a-z-]*$`)
	longFlag     = regexp.MustCompile(`[ \[]--([a-z-]+)`)
)

// pages returns the text of each Markdown page by its path.
func pages(t *testing.T) map[string]string {
	texts := map[string]string{}
	for _, pattern := range []string{"../../*.md", "../../docs/*.md", "../../specs/*/*.md"} {
		paths, _ := filepath.Glob(pattern)
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[path] = string(text)
		}
	}
	return texts
}

func anchorsOf(page string) (anchors []string) {
	for _, match := range headingLine.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	texts := pages(t)
	for path, text := range texts {
		for _, link := range markdownLink.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
			target, anchor := path, link[2]
			if strings.Contains(link[1], "://") {
				continue
			} else if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if anchor != "" && !slices.Contains(anchorsOf(texts[target]), anchor) {
				t.Errorf("%s: %s has no heading #%s", path, target, anchor)
			}
		}
	}
}

func TestTheReadmeListsEveryPageOfTheManual(t *testing.T) {
	texts := pages(t)
	for path := range texts {
		if filepath.Base(filepath.Dir(path)) == "docs" && !strings.Contains(texts[filepath.FromSlash("../../README.md")], "(docs/"+filepath.Base(path)+")") {
			t.Errorf("the README has no link to %s", path)
		}
	}
}

func TestCommandsInTheDocsExist(t *testing.T) {
	root := rootCommand()
	for path, text := range pages(t) {
		for _, line := range commandLine.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
			cmd, rest, err := root.Find(strings.Fields(line[1]))
			if err != nil || cmd.HasSubCommands() && len(rest) > 0 && commandWord.MatchString(rest[0]) {
				t.Errorf("%s: there is no command %q", path, line[1])
				continue
			}
			// The flags of exec are those of its tools.
			for _, flag := range longFlag.FindAllStringSubmatch(line[1], -1) {
				if cmd.Flag(flag[1]) == nil && flag[1] != "help" && !cmd.DisableFlagParsing {
					t.Errorf("%s: %q has no flag --%s", path, cmd.CommandPath(), flag[1])
				}
			}
		}
	}
}
