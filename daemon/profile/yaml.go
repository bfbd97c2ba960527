package profile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"github.com/agentteam/agentteam/quictransport"
)

// decode's errors start with a line number. They never quote the file, as the
// library's do, since a neighbouring line may hold a key.
func decode(text []byte) (*Profile, comments, error) {
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) // The library counts CRLF after a comment as two lines.
	p, byPath := new(Profile), yaml.CommentMap{}
	decoder := yaml.NewDecoder(bytes.NewReader(text), yaml.DisallowUnknownField(), yaml.CommentToMap(byPath), yaml.CustomUnmarshaler(decodePin))
	if err := decoder.Decode(p); err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, locate(err)
	}
	if decoder.Decode(new(ast.Node)) == nil {
		return nil, nil, fmt.Errorf(`line %d: remove the "---" here, since a profile is one document`, 2+bytes.Count(text[:max(0, bytes.LastIndex(text, []byte("\n---")))], []byte("\n")))
	}
	if fault := p.check(); fault != nil {
		return nil, nil, fmt.Errorf("line %d: %w", lineOf(text, fault.at), fault.error)
	}
	return p, commentsOf(p, byPath), nil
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

// encode reads its own output back. The library can write a comment where it
// breaks the YAML, as on a list that has become empty; then the comments go.
func encode(p *Profile, notes comments) ([]byte, error) {
	text, err := yaml.MarshalWithOptions(p, yaml.IndentSequence(true), yaml.WithComment(notes.placedIn(p)), yaml.CustomMarshaler(encodeString))
	if err == nil {
		_, _, err = decode(text)
	}
	if err != nil && notes != nil {
		return encode(p, nil)
	}
	return text, err
}

// encodeString quotes all but the plainest text. The library's own rules lose
// tabs and the ends of lines, which a directory's name may have.
func encodeString(s string) ([]byte, error) {
	if strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return []byte(strconv.Quote(s)), nil
	}
	return yaml.Marshal(s)
}

// comments are a file's comments, under the names of the server and the folder
// that they stand at, so that they follow those when the lists change.
type comments map[owner]yaml.CommentMap

type owner struct{ server, folder string }

// owners maps the YAML path of each server and folder to its names.
func (p *Profile) owners() map[string]owner {
	owners := map[string]owner{"$": {}}
	for i, s := range p.Servers {
		owners[serverPath(i)] = owner{server: s.Name}
		for j, f := range s.Folders {
			owners[folderPath(i, j)] = owner{s.Name, f.Name}
		}
	}
	return owners
}

func commentsOf(p *Profile, byPath yaml.CommentMap) comments {
	notes, owners := comments{}, p.owners()
	for path, lines := range byPath {
		end := max(1, strings.LastIndex(path, "]")+1)
		owner, named := owners[path[:end]]
		if !named { // No command changes the other lists, so their comments stay in place.
			end = len("$")
		}
		if notes[owner] == nil {
			notes[owner] = yaml.CommentMap{}
		}
		notes[owner][path[end:]] = lines
	}
	return notes
}

func (notes comments) placedIn(p *Profile) yaml.CommentMap {
	byPath := yaml.CommentMap{}
	for prefix, owner := range p.owners() {
		for rest, lines := range notes[owner] {
			byPath[prefix+rest] = lines
		}
	}
	return byPath
}
