// A small project, and what the scripted model does to it.
export const files = {
  "README.md":
    "# Greeter\n\nIt says hello. See [the code](src/greet.go).\n\n## Use\n\n```sh\ngo run . --name you\n```\n\n| flag | does |\n| --- | --- |\n| `--name` | whom to greet |\n",
  "go.mod": "module example.com/greeter\n\ngo 1.26\n",
  "src/greet.go": `package greeter

import "fmt"

// Greet returns a greeting for name.
func Greet(name string) string {
	return fmt.Sprintf("Helo, %s", name)
}
`,
};

const test = `package greeter

import "testing"

func TestGreet(t *testing.T) {
	if got := Greet("you"); got != "Hello, you!" {
		t.Errorf("got %q", got)
	}
}`;

export const script = {
  "Fix the greeting": [
    {
      thinking: "The greeting has a typo.",
      text: "I will look at the code first.",
      tool: "Read",
      input: { file_path: "src/greet.go" },
    },
    { shell: `sed -i 's/Helo, %s/Hello, %s!/' src/greet.go\ncat > src/greet_test.go <<'EOF'\n${test}\nEOF` },
    {
      text: 'I fixed the typo in `Greet`, and added a test:\n\n- `Helo` is now **Hello**, and the greeting ends in `!`\n- `TestGreet` covers it\n\n```go\nreturn fmt.Sprintf("Hello, %s!", name)\n```',
    },
  ],
  "Drop the exclamation mark": [{ text: "Noted: I will leave it out next time." }],
  "Think it over": [{ text: "Let me think about this for a while", hang: true }],
};
