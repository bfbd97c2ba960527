package review

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/api/endpoint"
)

// change is one record of git's raw diff format.
type change struct {
	path, oldPath string
	old, new      version
}

// parseRaw reads the records of --raw -z, and returns the fields after them.
func parseRaw(fields []string) (changes []change, rest []string, err error) {
	unlessZero := func(text string) string {
		if strings.Trim(text, "0") == "" {
			return ""
		}
		return text
	}
	for len(fields) > 0 && strings.HasPrefix(fields[0], ":") {
		head, names := strings.Fields(fields[0][1:]), 1
		if len(head) == 5 && head[4][0] == 'R' {
			names = 2
		}
		if len(head) != 5 || len(fields) <= names {
			return nil, nil, fmt.Errorf("git's raw diff has the record %q", fields[0])
		}
		c := change{path: fields[names], old: version{unlessZero(head[0]), unlessZero(head[2])}, new: version{unlessZero(head[1]), unlessZero(head[3])}}
		if names == 2 {
			c.oldPath = fields[1]
		}
		changes, fields = append(changes, c), fields[names+1:]
	}
	return changes, fields, nil
}

// parseCounts reads --raw --numstat -z. A file that has a raw record but no
// counts turned out to be the same on both sides.
func parseCounts(fields []string) (files []endpoint.ChangedFile, err error) {
	changes, fields, err := parseRaw(fields)
	byPath := make(map[string]change, len(changes))
	for _, c := range changes {
		byPath[c.path] = c
	}
	for ; err == nil && len(fields) > 0; fields = fields[1:] {
		parts := strings.SplitN(fields[0], "\t", 3)
		if len(parts) == 3 && parts[2] == "" && len(fields) > 2 { // a rename: both paths follow
			parts[2], fields = fields[2], fields[2:]
		}
		c, known := byPath[parts[len(parts)-1]]
		if len(parts) != 3 || !known {
			return nil, fmt.Errorf("git's numstat has the record %q", fields[0])
		}
		file := c.describe()
		if file.Binary = parts[0] == "-"; !file.Binary {
			if file.Added, err = strconv.Atoi(parts[0]); err == nil {
				file.Removed, err = strconv.Atoi(parts[1])
			}
		}
		files = append(files, file)
	}
	return files, err
}

func (c change) describe() endpoint.ChangedFile {
	file := endpoint.ChangedFile{Path: c.path, OldPath: c.oldPath, OldMode: c.old.mode, Mode: c.new.mode, Status: endpoint.StatusModified}
	switch {
	case c.oldPath != "":
		file.Status = endpoint.StatusRenamed
	case c.old.mode == "":
		file.Status = endpoint.StatusAdded
	case c.new.mode == "":
		file.Status = endpoint.StatusDeleted
	}
	return file
}

func (s suspect) describe() endpoint.ChangedFile {
	return change{path: s.path, old: s.old, new: s.new}.describe()
}

// parseCommits reads the lines of commitFormat.
func parseCommits(output string) []endpoint.Commit {
	commits := []endpoint.Commit{}
	for line := range strings.Lines(output) {
		if f := strings.SplitN(strings.TrimSuffix(line, "\n"), "\x00", 5); len(f) == 5 {
			commits = append(commits, endpoint.Commit{ID: f[1], Time: f[2], Author: fmt.Sprintf("%.200s", f[3]), Subject: fmt.Sprintf("%.500s", f[4])})
		}
	}
	return commits
}

const commitFormat = "--format=%x00%H%x00%cI%x00%an%x00%s"
