//go:build unix

package service

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const proxy = `http://me:p%40$s"&<\@proxy.example`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a service with awkward paths, whose commands are only written down.
type rig struct {
	*Service
	commands []string
	// refuse says which of them fail.
	refuse func(command string) bool
}

func newRig(t *testing.T, m manager) *rig {
	top := t.TempDir()
	t.Setenv("HOME", top)
	t.Setenv("XDG_CONFIG_HOME", "")
	s, err := For(filepath.Join(top, `50% & $HOME é\`))
	must(t, err)
	r := &rig{Service: s, refuse: func(string) bool { return false }}
	s.manager, s.name, s.uid, s.program, s.env = m, "at", "501", filepath.Join(top, "my $100% & app"), []variable{{"HTTPS_PROXY", proxy}}
	must(t, os.WriteFile(s.program, nil, 0o700))
	s.run = func(_ context.Context, command ...string) error {
		line := strings.ReplaceAll(strings.Join(command, " "), s.Path(), "FILE")
		if r.commands = append(r.commands, line); r.refuse(line) {
			return errors.New("refused")
		}
		return nil
	}
	return r
}

func (r *rig) install(t *testing.T) (note string, file []byte) {
	note, err := r.Install(t.Context())
	must(t, err)
	file, err = os.ReadFile(r.Path())
	must(t, err)
	if info, _ := os.Stat(r.Path()); info.Mode().Perm() != 0o600 {
		t.Errorf("the file's mode is %v", info.Mode())
	}
	return note, file
}

func TestSystemdAcceptsTheUnitAndReadsItsValuesBack(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("systemd-analyze is missing: e2e/install.sh installs it")
	}
	r := newRig(t, systemd{})
	r.install(t)
	verify := func(level string) string {
		cmd := exec.Command("systemd-analyze", "--user", "--man=no", "verify", r.Path())
		cmd.Env = []string{"HOME=" + r.userHome, "XDG_RUNTIME_DIR=" + t.TempDir(), "SYSTEMD_LOG_LEVEL=" + level}
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return string(output)
	}
	if warnings := verify("warning"); strings.Contains(warnings, "at.service") {
		t.Error(warnings)
	}
	dump := verify("debug")
	for _, want := range []string{"Environment: HTTPS_PROXY=" + proxy, `100% & app" daemon --owner service --home "`, `/50% & \$\$HOME é\\"`, "KillMode: mixed"} {
		if !strings.Contains(dump, want) {
			t.Errorf("systemd did not read %s in\n%s", want, dump)
		}
	}
}

func TestPropertyListParses(t *testing.T) {
	r := newRig(t, launchd{})
	_, file := r.install(t)
	var list struct {
		Strings []string `xml:"dict>string"`
		Args    []string `xml:"dict>array>string"`
		Env     []string `xml:"dict>dict>string"`
	}
	must(t, xml.Unmarshal(file, &list))
	if !slices.Equal(list.Args, append([]string{r.program}, r.args()...)) || !slices.Equal(list.Env, []string{proxy}) ||
		!slices.Equal(list.Strings, []string{"at.daemon", "Background", "Interactive"}) {
		t.Errorf("got %+v", list)
	}
}

func TestTaskParsesAndFallsBackWithoutAnAdministrator(t *testing.T) {
	for _, want := range []string{"S4U", "InteractiveToken"} {
		r := newRig(t, scheduler{})
		r.refuse = func(string) bool { return want != "S4U" && len(r.commands) == 1 }
		note, file := r.install(t)
		text, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(file)
		must(t, err)
		var task struct {
			User      string `xml:"Principals>Principal>UserId"`
			Logon     string `xml:"Principals>Principal>LogonType"`
			Command   string `xml:"Actions>Exec>Command"`
			Arguments string `xml:"Actions>Exec>Arguments"`
		}
		decoder := xml.NewDecoder(bytes.NewReader(text))
		decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
		must(t, decoder.Decode(&task))
		if task.User != "501" || task.Logon != want || task.Command != `"`+r.program+`"` || !strings.HasSuffix(task.Arguments, `"--home" "`+r.home+`\"`) || (note == "") != (want == "S4U") {
			t.Errorf("got %+v and the note %q", task, note)
		}
	}
}

func TestEachSystemIsToldWhatItShouldBe(t *testing.T) {
	for m, want := range map[manager]string{
		systemd{}: "systemctl --user daemon-reload; systemctl --user enable at.service; loginctl --no-ask-password enable-linger; " +
			"systemctl --user start at.service; systemctl --user stop at.service; systemctl --user disable at.service",
		launchd{}: "launchctl enable user/501/at.daemon; launchctl print user/501/at.daemon; launchctl bootstrap user/501 FILE; " +
			"launchctl print user/501/at.daemon; launchctl bootout user/501/at.daemon",
		scheduler{}: "schtasks /Create /F /TN at-501 /XML FILE; schtasks /Run /TN at-501; schtasks /Query /TN at-501; " +
			"schtasks /End /TN at-501; schtasks /Query /TN at-501; schtasks /Delete /F /TN at-501",
	} {
		r := newRig(t, m)
		r.refuse = func(command string) bool { return strings.Contains(command, "print") && len(r.commands) == 2 }
		r.install(t)
		must(t, errors.Join(r.Installed(), r.Start(t.Context()), r.Stop(t.Context()), r.Uninstall(t.Context())))
		if got := strings.Join(r.commands, "; "); got != want || !errors.Is(r.Installed(), ErrNotInstalled) {
			t.Errorf("ran %s, and then it is %v", got, r.Installed())
		}
	}
}

func TestRefusalsAreToldAndLeaveNoFile(t *testing.T) {
	r := newRig(t, systemd{})
	r.refuse = func(string) bool { return true }
	if _, err := r.Install(t.Context()); err == nil || r.Installed() == nil {
		t.Errorf("without systemd, installing gives %v", err)
	}
	r.refuse = func(command string) bool { return strings.HasPrefix(command, "loginctl") }
	if note, _ := r.install(t); !strings.Contains(note, "sudo loginctl enable-linger 501") {
		t.Errorf("without lingering, the note is %q", note)
	}
	r.home += "\nsecond line"
	if _, err := r.Install(t.Context()); err == nil || r.Installed() != nil {
		t.Errorf("a newline gives %v", err)
	}
}

func TestAServiceTrustsTheFilesThatTheTerminalDid(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("AGENTTEAM_CA_FILE", " ca.pem")
	t.Setenv("SSL_CERT_FILE", "roots.pem")
	s, err := For(dir)
	must(t, err)
	for _, want := range []variable{{"AGENTTEAM_CA_FILE", filepath.Join(dir, "ca.pem")}, {"SSL_CERT_FILE", filepath.Join(dir, "roots.pem")}} {
		if !slices.Contains(s.env, want) {
			t.Errorf("the service lacks %v", want)
		}
	}
}
