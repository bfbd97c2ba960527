package agent

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// MCPServer speaks streamable HTTP at URL, or else is a Command that speaks on its
// standard input and output. Its Headers and Env are secret.
type MCPServer struct {
	Name    string
	URL     string
	Headers map[string]string
	Command []string
	Env     map[string]string
	// Unasked are those of its tools that need no permission, in any mode.
	Unasked []string
}

// Unasked reports whether a tool needs no permission. format makes the runtime's name
// for a tool from that of its server and its own.
func (l Launch) Unasked(tool, format string) bool {
	return slices.ContainsFunc(l.MCP, func(server MCPServer) bool {
		return slices.ContainsFunc(server.Unasked, func(name string) bool { return fmt.Sprintf(format, server.Name, name) == tool })
	})
}

// settleMCP leaves drivers only literal values and absolute programs, so that an entry
// means the same to every runtime. One that cannot work is left out, with a notice.
func (h *Host) settleMCP() {
	var usable []MCPServer
	for _, server := range h.MCP {
		if fault := server.settle(h.Program.Env); fault != "" {
			h.Notice(fmt.Sprintf("The agent lacks the tools of the MCP server %s, because %s. Correct that on the machine, then stop the agent and send a message.", server.Name, fault))
		} else {
			usable = append(usable, server)
		}
	}
	h.MCP = usable
}

var reference = regexp.MustCompile(`\$\{\w+\}`)

// settle takes ${NAME} from env, except in the command: any user can read arguments.
func (s *MCPServer) settle(env Env) (fault string) {
	expand := func(text string) string {
		return reference.ReplaceAllStringFunc(text, func(found string) string {
			value := env.Get(found[2 : len(found)-1])
			if value == "" {
				fault = found + " is not set in your shell"
			}
			return value
		})
	}
	expandAll := func(given map[string]string) map[string]string {
		values := map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(given)) {
			values[name] = expand(given[name])
		}
		return values
	}
	s.URL, s.Headers, s.Env = expand(s.URL), expandAll(s.Headers), expandAll(s.Env)
	if len(s.Command) == 0 {
		return fault
	}
	program := env.lookPath(s.Command[0])
	switch {
	case program == "":
		return "its program " + s.Command[0] + " is not on your PATH, nor at an absolute path"
	case slices.ContainsFunc(s.Command, reference.MatchString):
		return "its command names a variable, whose value other users could read there: give it under env"
	}
	s.Command = append([]string{program}, s.Command[1:]...)
	return fault
}
