package profile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
)

// encode returns text, changed in as few lines as make it say what p does. It reads
// its own output back. Where lines cannot be changed one by one, as with anchors, it
// writes the profile afresh under all the comments.
func encode(p *Profile, text []byte) ([]byte, error) {
	was, err := decode(text)
	if err != nil {
		return nil, err
	}
	before, errBefore := treeOf(was)
	after, errAfter := treeOf(p)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return nil, err
	}
	d := parseDocument(text)
	afresh := append(d.commentsIn(span{0, len(d.lines)}, ""), render("", after)...)
	for _, lines := range [][]string{d.patched(before, after), afresh} {
		ending := "\n"
		if bytes.Contains(text, []byte("\r\n")) {
			ending = "\r\n"
		}
		result := []byte(strings.Join(lines, ending) + ending)
		if back, err := decode(result); err == nil {
			if tree, _ := treeOf(back); reflect.DeepEqual(tree, after) {
				return result, nil
			}
		}
	}
	return nil, errors.New("a value would not be read back as it is: use only text that is valid UTF-8")
}

// treeOf gives the keys that a profile is saved with, as ordered maps, lists and scalars.
func treeOf(p *Profile) (tree yaml.MapSlice, err error) {
	text, err := yaml.MarshalWithOptions(p, yaml.JSON())
	if err == nil {
		err = yaml.UnmarshalWithOptions(text, &tree, yaml.UseOrderedMap())
	}
	return tree, err
}

// render writes a map or a list in block style, and nothing for any other value. The
// first line starts with lead, and the others are indented as far.
func render(lead string, value any) (lines []string) {
	indent := strings.Repeat(" ", len(lead))
	switch value := value.(type) {
	case yaml.MapSlice:
		for _, item := range value {
			head := lead + scalar(item.Key) + ":"
			if below := render(indent+"  ", item.Value); below != nil {
				lines = append(append(lines, head), below...)
			} else {
				lines = append(lines, head+" "+scalar(item.Value))
			}
			lead = indent
		}
	case []any:
		for _, item := range value {
			if below := render(indent+"- ", item); below != nil {
				lines = append(lines, below...)
			} else {
				lines = append(lines, indent+"- "+scalar(item))
			}
		}
	}
	return lines
}

// scalar quotes all text that would not be read back as it is. The library's own rules
// lose tabs and the ends of lines, which a directory's name may have.
func scalar(value any) string {
	switch value := value.(type) {
	case nil, []any:
		return "[]"
	case string:
		var back map[string]any
		plain := !strings.ContainsFunc(value, func(r rune) bool { return !strconv.IsPrint(r) })
		if !plain || yaml.Unmarshal([]byte("k: "+value+" # comment"), &back) != nil || back["k"] != value {
			return strconv.Quote(value)
		}
	}
	return fmt.Sprint(value)
}
