package profile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"

	"github.com/agentteam/agentteam/quictransport"
)

// decode's errors start with a line number. They never quote the file, as the
// library's do, since a neighbouring line may hold a key.
func decode(text []byte) (*Profile, error) {
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) // The library counts CRLF after a comment as two lines.
	if err := RefuseTags(text); err != nil {
		return nil, err
	}
	p := new(Profile)
	decoder := yaml.NewDecoder(bytes.NewReader(text), yaml.DisallowUnknownField(), yaml.CustomUnmarshaler(decodePin))
	if err := decoder.Decode(p); err != nil && !errors.Is(err, io.EOF) {
		return nil, locate(err)
	}
	if decoder.Decode(new(ast.Node)) == nil {
		return nil, fmt.Errorf(`line %d: remove the "---" here, since a profile is one document`, 2+bytes.Count(text[:max(0, bytes.LastIndex(text, []byte("\n---")))], []byte("\n")))
	}
	// A list whose items are all commented out is null, which must not mean every tool.
	var keys map[string]any
	if _ = yaml.Unmarshal(text, &keys); p.ExecTools == nil {
		if _, written := keys["exec_tools"]; written {
			p.ExecTools = &[]string{}
		}
	}
	if fault := p.check(); fault != nil {
		return nil, fmt.Errorf("line %d: %w", lineOf(text, fault.at), fault.error)
	}
	return p, nil
}

// RefuseTags comes before decoding YAML into a struct: the library panics on a tag
// where a list belongs, and elsewhere drops a value that only looks like one.
func RefuseTags(text []byte) error {
	for _, t := range lexer.Tokenize(string(text)) {
		if t.Type == token.TagType {
			return fmt.Errorf(`line %d: put quotes around a value that starts with "!"`, t.Position.Line)
		}
	}
	return nil
}

// decodePin leaves a damaged pin zero, for check to report with its line.
func decodePin(pin *quictransport.Pin, text []byte) error {
	var written string
	_ = yaml.Unmarshal(text, &written)
	*pin, _ = quictransport.ParsePin(written)
	return nil
}

func locate(err error) error {
	located, ok := errors.AsType[yaml.Error](err)
	if !ok || located.GetToken() == nil {
		return fmt.Errorf("line 1: %w", err)
	}
	message := located.GetMessage()
	switch located := located.(type) {
	case *yaml.UnknownFieldError:
		message = fmt.Sprintf("unknown key %.40q: check its spelling and its indentation", located.Token.Value)
	case *yaml.SyntaxError:
		message = fmt.Sprintf("this is not valid YAML (%s): check the indentation, and look for tabs and no-break spaces", message)
	case *yaml.UnexpectedNodeTypeError:
		if located.Expected == ast.SequenceType {
			message = "this value must be a list, such as [one, two]"
		}
	case *yaml.TypeError:
		message = "this value must be a " + located.DstType.Kind().String()
		message = strings.Replace(message, "a bool", "true or false", 1)
	}
	return fmt.Errorf("line %d: %s", located.GetToken().Position.Line, message)
}

// lineOf finds a YAML path, or else the nearest thing that should have held it.
func lineOf(text []byte, at string) int {
	for ; strings.Contains(at, "."); at = at[:strings.LastIndex(at, ".")] {
		path, _ := yaml.PathString(at) // The paths are our own.
		if node, err := path.ReadNode(bytes.NewReader(text)); err == nil {
			return node.GetToken().Position.Line
		}
	}
	return 1
}
