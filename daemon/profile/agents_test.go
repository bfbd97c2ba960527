//go:build unix

package profile

import (
	"os"
	"strings"
	"testing"
)

const withAgents = sample + `runtimes:
  # any ACP agent
  - name: gemini
    command:
      - ~/bin/gemini
      - --acp # its protocol
    env:
      DEBUG: 1 # for now
      PS1: "a\tb: #"
    model: local/big
providers:
  - name: local # under the desk
    api: openai-chat
    url: http://127.0.0.1:8080/v1
    key: SECRET
`

func TestRuntimesAndProvidersSurviveAChange(t *testing.T) {
	home := homeWith(t, withAgents)
	must(t, update(home, Change{Unshare: "notes"}))
	p, err := Load(home)
	must(t, err)
	if r := p.Runtimes[0]; r.Command[1] != "--acp" || r.Env["DEBUG"] != "1" || r.Env["PS1"] != "a\tb: #" || p.Providers[0].Key != "SECRET" {
		t.Errorf("got %+v", p.Settings)
	}
	text, _ := os.ReadFile(Path(home))
	for _, comment := range []string{"# any ACP agent\n  - name: gemini", "--acp # its protocol", "local # under the desk", "# for now"} {
		if !strings.Contains(string(text), comment) {
			t.Errorf("%q is missing from:\n%s", comment, text)
		}
	}
}

func TestMistakesInRuntimesAndProvidersNameTheirLine(t *testing.T) {
	for _, c := range [][3]string{
		{"~/bin/gemini", "bin/gemini", "line 22: the path"},
		{"DEBUG: 1", "A=SECRET: 1", "line 25: write each variable"},
		{"openai-chat", "openai", "line 30: a provider's api is one of"},
		{"http://127.0.0.1:8080/v1", "SECRET", "line 31: a provider needs a url"},
		{"v1\n    key: SECRET", "v1\n    key_env: sk-SECRET", "line 32: key_env is the name"},
		{"providers:", "  - name: Gemini\nproviders:", "line 28: two runtimes"},
		{"command:\n      - ~/bin/gemini\n      - --acp", "command: gemini --acp", "line 21: this value must be a list"},
	} {
		_, err := Load(homeWith(t, strings.Replace(withAgents, c[0], c[1], 1)))
		wantError(t, err, c[2])
	}
}
