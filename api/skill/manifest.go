package skill

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
)

const (
	maxName        = 64
	maxDescription = 1024
	maxFrontMatter = 16 << 10
)

var (
	validName   = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	frontMatter = regexp.MustCompile(`(?s)\A(\s*)---[ \t]*(\n.*?)??\n---[ \t]*(?:\n|\z)`)
	lineEnds    = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// proseLine is a value that people write as a sentence, without YAML's quotes.
	proseLine = regexp.MustCompile(`(?m)^(description|argument-hint):[ \t]+([^\s"'|>].*?)[ \t]*$`)
)

// manifest is a SKILL.md. text is all of it, and body what follows the front matter.
type manifest struct {
	text, body        string
	name, description string
	manual            bool
}

func parseManifest(content []byte) (m manifest, err error) {
	m.text = lineEnds.Replace(strings.TrimLeft(string(content), "\uFEFF"))
	if !utf8.ValidString(m.text) || strings.Contains(m.text, "\x00") {
		return m, invalid("%s is not UTF-8 text. Save it as UTF-8.", Manifest)
	}
	found := frontMatter.FindStringSubmatch(m.text[:min(len(m.text), maxFrontMatter)])
	if found == nil {
		return m, invalid(`%s must start with front matter of at most %d KiB: a line "---", the lines "name: …" and "description: …", and another "---".`, Manifest, maxFrontMatter>>10)
	}
	m.body = m.text[len(found[0]):]
	if err := m.readKeys(found[1] + found[2]); err != nil {
		return m, err
	}
	switch {
	case !validName.MatchString(m.name) || len(m.name) > maxName:
		return m, invalid(`%s needs a "name" of up to %d lower-case letters, digits and single hyphens, such as release-notes. It has %.80q.`, Manifest, maxName, m.name)
	case m.description == "" || utf8.RuneCountInString(m.description) > maxDescription:
		return m, invalid(`%s needs a "description" of up to %d characters, which tells a model when to use the skill.`, Manifest, maxDescription)
	}
	return m, nil
}

func (m *manifest) readKeys(front string) error {
	var keys struct {
		Name        string `yaml:"name"`
		Description string `yaml:"description"`
		Manual      bool   `yaml:"disable-model-invocation"`
	}
	err := yaml.Unmarshal([]byte(front), &keys)
	// Runtimes take "description: Use when: …", which YAML does not, so skills have it.
	if err != nil && yaml.Unmarshal([]byte(proseLine.ReplaceAllString(front, "$1: |-\n  $2")), &keys) != nil {
		if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
			err = fmt.Errorf("line %d: %s", located.GetToken().Position.Line, located.GetMessage())
		}
		return invalid("The front matter of %s is not valid YAML (%.200s). Check its indentation and its quotes, and look for no-break spaces.", Manifest, err)
	}
	m.name, m.description, m.manual = strings.TrimSpace(keys.Name), strings.Join(strings.Fields(keys.Description), " "), keys.Manual
	return nil
}

// ForRuntime returns a manifest with only the keys that describe it. Others, such as
// hooks and allowed-tools, would let a skill run commands that nobody was asked about.
func ForRuntime(content []byte) ([]byte, error) {
	m, err := parseManifest(content)
	if err != nil {
		return nil, err
	}
	description, _ := json.Marshal(m.description) // A JSON string is YAML too.
	// Some runtimes end the front matter at the first three hyphens anywhere.
	quoted := strings.ReplaceAll(string(description), "---", `--\u002d`)
	text := fmt.Appendf(nil, "---\nname: %q\ndescription: %s\n", m.name, quoted)
	if m.manual {
		text = append(text, "disable-model-invocation: true\n"...)
	}
	return append(text, "---\n"+m.body...), nil
}
