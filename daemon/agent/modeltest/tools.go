package modeltest

import (
	"slices"
	"strings"
)

// Call is the model's use of a tool.
type Call struct {
	Tool
	// Input is the arguments, or a string for a free-form tool.
	Input any
}

// Find returns the first of the named tools that the runtime offers, in any letter case
// and behind any MCP server's prefix. If there is none it makes one up, so that the
// runtime's refusal shows in the test.
func (r Request) Find(names ...string) (tool Tool, offered bool) {
	for _, prefixed := range []bool{false, true} {
		for _, name := range names {
			for _, tool := range r.Tools {
				if strings.EqualFold(tool.Name, name) || prefixed && strings.HasSuffix(tool.Name, "_"+name) {
					return tool, true
				}
			}
		}
	}
	return Tool{Name: names[0]}, false
}

// parameter returns the first of names that the tool has, or else the last.
func (t Tool) parameter(names ...string) string {
	for _, name := range names {
		if slices.Contains(t.Parameters, name) {
			return name
		}
	}
	return names[len(names)-1]
}

// Use is a step that calls a tool, which is found as by [Request.Find].
func Use(name string, input any) Step {
	return Step{Call: func(r Request) Call {
		tool, _ := r.Find(name)
		return Call{tool, input}
	}}
}

// Shell is a step that runs a command with the runtime's own tool.
func Shell(command string) Step {
	return Step{Call: func(r Request) Call { return r.shell(command) }}
}

// Read is a step that reads a file with the runtime's own tool, or else with a command.
func Read(path string) Step {
	return Step{Call: func(r Request) Call {
		if tool, ok := r.Find("read"); ok {
			return Call{tool, object{tool.parameter("file_path", "filePath", "path"): path}}
		}
		return r.shell("cat " + path)
	}}
}

func (r Request) shell(command string) Call {
	tool, _ := r.Find("bash", "shell", "exec_command", "shell_command")
	input := object{tool.parameter("cmd", "command"): command}
	if slices.Contains(tool.Parameters, "description") {
		input["description"] = "Run a command"
	}
	return Call{tool, input}
}

// Write is a step that makes a new file with the runtime's own tool. content ends in a
// newline. path may be relative to the agent's folder.
func Write(path, content string) Step {
	return Step{Call: func(r Request) Call {
		if tool, ok := r.Find("write", "WriteFile"); ok {
			return Call{tool, object{tool.parameter("file_path", "filePath", "path"): path, "content": content}}
		}
		patch := "*** Begin Patch\n*** Add File: " + path + "\n"
		for line := range strings.Lines(content) {
			patch += "+" + line
		}
		patch += "*** End Patch\n"
		if tool, ok := r.Find("apply_patch"); ok {
			return Call{tool, patch}
		}
		return r.shell("apply_patch <<'PATCH'\n" + patch + "PATCH")
	}}
}
