//go:build unix

package profile

import (
	"bufio"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/daemon/agent"
)

const settings = `# head

desktop:   # of the application
    keep_running: false  # for now
    dev_origins: ['http://127.0.0.1:5173']   # vite

mcp_servers:
# issues
- disabled: true # on weekdays
  name: tracker
  url: "https://tracker.example/mcp"
  headers: {Authorization: Bearer SECRET}

# - name: retired
- {name: files, command: [~/bin/files, --ro]} # local

skills: [~/skills/review]
exec_tools: [send_message]
shell_env:
  omit: [AWS_SECRET_ACCESS_KEY]
  set: {CI: 1}
# tail
`

func TestEveryKeyIsRead(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	p, err := Load(homeWith(t, settings))
	must(t, err)
	got := fmt.Sprint(p.Desktop, p.MCPServers[0].Headers, p.MCPServers[1].Argv(), p.SkillDirs(), p.ShellEnv, p.Exposes("send_message"), p.Exposes("other"))
	if want := "{false [http://127.0.0.1:5173]} map[Authorization:Bearer SECRET] [/home/me/bin/files --ro] [/home/me/skills/review] {false [AWS_SECRET_ACCESS_KEY] map[CI:1]} true false"; got != want {
		t.Errorf("got %s", got)
	}
	// A list whose items are commented out must not open all that it had left out.
	for text, want := range map[string]bool{"": true, "exec_tools: []\n": false, "exec_tools:\n#  - send_message\n": false} {
		home := homeWith(t, text)
		must(t, update(home, Change{MaxProcesses: new(uint16(2))}))
		if p, err := Load(home); err != nil || p.Exposes("any") != want {
			t.Errorf("%q gives %+v, %v", text, p, err)
		}
	}
}

func TestMistakesInSettingsNameTheirLine(t *testing.T) {
	for _, c := range [][3]string{
		{"keep_running", "keep_alive", "line 4: unknown key"},
		{"127.0.0.1:5173", "localhost:5173", "line 5: write a development origin"},
		{"http://127.0.0.1:5173", "*", "line 5: write a development origin"},
		{"127.0.0.1:5173", "192.0.2.1:5173", "line 5: write a development origin"},
		{"name: tracker", "name: AgentTeam", "line 10: the name agentteam"},
		{"name: tracker", "name: agentteam_memory", "line 10: the name agentteam"},
		{"https://tracker.example/mcp", "SECRET", "line 11: an MCP server's url"},
		{"Authorization: Bearer", "Bearer SECRET:", "line 12: write each header"},
		{"name: files", "name: Tracker", "line 15: two MCP servers"},
		{"name: files", "name: files, url: 'https://a'", "line 15: give an MCP server either"},
		{"~/skills", "skills", "line 17: the path"},
		{"CI: 1", "C-I: 1", "line 21: write each variable"},
	} {
		_, err := Load(homeWith(t, strings.Replace(settings, c[0], c[1], 1)))
		wantError(t, err, c[2])
	}
}

func TestChangeTouchesOnlyItsOwnLines(t *testing.T) {
	tracker := MCPServer{Name: "tracker", URL: "https://tracker.example/mcp", Headers: map[string]string{"Authorization": "Bearer SECRET"}}
	for _, c := range []struct {
		change   Change
		from, to string
	}{
		{Change{Desktop: &Desktop{true, []string{"http://127.0.0.1:5173"}}}, "false  # for now", "true # for now"},
		{Change{Desktop: &Desktop{}}, "    dev_origins: ['http://127.0.0.1:5173']   # vite", "    # vite"},
		{Change{SetMCPServer: &tracker}, "- disabled: true # on", "- # on"},
		{Change{SetMCPServer: &MCPServer{Name: "files", Command: []string{"ls"}}}, "- {name: files, command: [~/bin/files, --ro]} # local", "- name: files # local\n  command:\n    - ls"},
		{Change{SetMCPServer: &MCPServer{Name: "new", URL: "https://new"}}, "# local\n", "# local\n- name: new\n  url: https://new\n"},
		{Change{RemoveMCPServer: "tracker"}, settings[strings.Index(settings, "# issues"):strings.Index(settings, "\n# - name")], ""},
		{Change{RemoveMCPServer: "files"}, "- {name: files, command: [~/bin/files, --ro]} # local\n", ""},
		{Change{SetRuntime: &agent.RuntimeSettings{Name: "pi", Env: map[string]string{"A": "007"}}}, "# tail", "runtimes:\n  - name: pi\n    env:\n      A: \"007\"\n# tail"},
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			home := homeWith(t, strings.ReplaceAll(settings, "\n", ending))
			must(t, update(home, c.change))
			want := strings.ReplaceAll(strings.Replace(settings, c.from, c.to, 1), "\n", ending)
			if got, _ := os.ReadFile(Path(home)); string(got) != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		}
	}
}

func TestFileThatCannotBePatchedKeepsItsComments(t *testing.T) {
	home := homeWith(t, "# one\nruntimes:\n  - name: a\n    env: &env {A: b} # two\n  - name: b\n    env: *env\n")
	must(t, update(home, Change{RemoveRuntime: "a"}))
	if got, _ := os.ReadFile(Path(home)); string(got) != "# one\n# two\nservers: []\nruntimes:\n  - name: b\n    env:\n      A: b\n" {
		t.Errorf("got\n%s", got)
	}
}

func TestKillDuringAWriteLeavesTheOldProfileOrTheNew(t *testing.T) {
	versions := []string{sample + strings.Repeat("# old\n", 3000), settings + strings.Repeat("# new\n", 3000)}
	if home := os.Getenv("WRITE_PROFILES_IN"); home != "" {
		fmt.Println("writing")
		for i, end := 0, time.Now().Add(time.Minute); time.Now().Before(end); i++ {
			must(t, WriteFile(Path(home), []byte(versions[i%2])))
		}
	}
	home := homeWith(t, versions[0])
	for i := range 25 {
		writer := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		writer.Env = append(os.Environ(), "WRITE_PROFILES_IN="+home)
		output, err := writer.StdoutPipe()
		must(t, err)
		must(t, writer.Start())
		_, _ = bufio.NewReader(output).ReadString('\n')
		time.Sleep(time.Duration(i) * 170 * time.Microsecond) // Each kill falls at another point.
		_, _ = writer.Process.Kill(), writer.Wait()
		if text, _ := os.ReadFile(Path(home)); !slices.Contains(versions, string(text)) {
			t.Fatalf("kill %d left %d bytes", i, len(text))
		}
	}
	must(t, os.WriteFile(Path(home), []byte(sample), 0o600))
	_, err := Open(home, slog.New(slog.DiscardHandler))
	if files, _ := os.ReadDir(home); err != nil || len(files) != 1 {
		t.Errorf("the next start gives %v, and leaves %v", err, files)
	}
}
