package profile

import (
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// document is a profile as a person wrote it. Changing only some of its lines keeps the
// comments, blank lines, order and quoting, which no encoder's round trip does.
type document struct {
	root  ast.Node
	lines []line
}

type line struct {
	text, comment string
	// becomes is what is written in the line's place.
	becomes []string
}

func (l line) hasContent() bool { return strings.TrimSpace(l.text) != l.comment }

// span is the lines from one index up to another.
type span struct{ from, to int }

func parseDocument(text []byte) *document {
	d, source := new(document), strings.ReplaceAll(string(text), "\r\n", "\n")
	for text := range strings.Lines(source) {
		text = strings.TrimSuffix(text, "\n")
		d.lines = append(d.lines, line{text: text, becomes: []string{text}})
	}
	for _, t := range lexer.Tokenize(source) {
		if at := t.Position.Line - 1; t.Type == token.CommentType && at < len(d.lines) {
			d.lines[at].comment = strings.TrimSpace("#" + t.Value)
		}
	}
	if file, err := parser.ParseBytes([]byte(source), 0); err == nil && len(file.Docs) > 0 {
		d.root = file.Docs[0].Body
	}
	return d
}

func (d *document) patched(before, after yaml.MapSlice) (lines []string) {
	if !d.patch(d.root, len(d.lines), before, after) {
		return nil
	}
	for _, l := range d.lines {
		lines = append(lines, l.becomes...)
	}
	return lines
}

// patch changes a block that ends before the line at end. It reports whether node is one.
func (d *document) patch(node ast.Node, end int, before, after any) bool {
	switch node := node.(type) {
	case *ast.MappingNode:
		was, _ := before.(yaml.MapSlice)
		is, _ := after.(yaml.MapSlice)
		return !node.IsFlowStyle && d.patchMap(node, end, was, is)
	case *ast.SequenceNode:
		was, _ := before.([]any)
		is, _ := after.([]any)
		return !node.IsFlowStyle && len(was) == len(node.Entries) && d.patchList(node, end, was, is)
	}
	return false
}

func (d *document) patchMap(node *ast.MappingNode, end int, before, after yaml.MapSlice) bool {
	var starts []*token.Token
	for _, entry := range node.Values {
		starts = append(starts, entry.Key.GetToken())
	}
	spans, indent := d.spans(starts, end)
	if spans == nil {
		return false
	}
	added := slices.DeleteFunc(slices.Clone(after), func(item yaml.MapItem) bool { return reflect.DeepEqual(item.Value, valueOf(before, item.Key)) })
	for i, entry := range node.Values {
		key := starts[i].Value
		added = slices.DeleteFunc(added, func(item yaml.MapItem) bool { return item.Key == key })
		was, is := valueOf(before, key), valueOf(after, key)
		emptied := entry.Value.Type() == ast.SequenceType && render("", is) == nil
		if reflect.DeepEqual(was, is) || d.patch(entry.Value, spans[i].to, was, is) && !emptied {
			continue
		}
		d.rewrite(spans[i], indent, key, is)
	}
	d.addAfter(spans, render(indent, added))
	return true
}

// patchList knows an item by its name, or else by its value.
func (d *document) patchList(node *ast.SequenceNode, end int, before, after []any) bool {
	var starts []*token.Token
	for _, entry := range node.Entries {
		starts = append(starts, entry.Start)
	}
	spans, indent := d.spans(starts, end)
	if spans == nil {
		return false
	}
	for i, was := range before {
		switch {
		case len(after) == 0 || !reflect.DeepEqual(nameOf(was), nameOf(after[0])):
			d.remove(spans[i], indent)
			continue
		case !reflect.DeepEqual(was, after[0]) && !d.patch(node.Values[i], spans[i].to, was, after[0]):
			d.replace(spans[i], indent, render(indent, after[:1]))
		}
		after = after[1:]
	}
	d.addAfter(spans, render(indent, after))
	return true
}

func valueOf(tree yaml.MapSlice, key any) any {
	if i := slices.IndexFunc(tree, func(item yaml.MapItem) bool { return item.Key == key }); i >= 0 {
		return tree[i].Value
	}
	return nil
}

func nameOf(item any) any {
	if tree, ok := item.(yaml.MapSlice); ok {
		return valueOf(tree, "name")
	}
	return item
}

// spans gives the lines of each of a block's entries, without the comments between them.
func (d *document) spans(starts []*token.Token, end int) (spans []span, indent string) {
	for _, start := range slices.Backward(starts) {
		s, column := span{start.Position.Line - 1, end}, start.Position.Column-1
		if s.from < 0 || s.from >= s.to || column < 0 || column > len(d.lines[s.from].text) {
			return nil, ""
		}
		for s.to > s.from+1 && !d.lines[s.to-1].hasContent() {
			s.to--
		}
		spans, end, indent = append(spans, s), s.from, strings.Repeat(" ", column)
	}
	slices.Reverse(spans)
	return spans, indent
}

// rewrite gives a key a value, or with nil takes it out. It may share its line with a dash.
func (d *document) rewrite(s span, indent, key string, value any) {
	lead := d.lines[s.from].text[:len(indent)]
	switch {
	case value != nil:
		d.replace(s, indent, render(lead, yaml.MapSlice{{Key: key, Value: value}}))
	case lead != indent:
		d.replace(s, indent, []string{strings.TrimRight(lead, " ")})
	default:
		d.replace(s, indent, nil)
	}
}

// replace keeps the first line's comment beside it, and the others below.
func (d *document) replace(s span, indent string, lines []string) {
	comments := d.commentsIn(s, indent)
	if first := d.lines[s.from].comment; first != "" && lines != nil {
		lines[0], comments = lines[0]+" "+first, comments[1:]
	}
	d.clear(s)
	d.lines[s.from].becomes = slices.Concat(lines, comments)
}

// remove takes out an item of a list, with the comment that stands right above it,
// unless that is another item which someone has put aside.
func (d *document) remove(s span, indent string) {
	above := s.from
	for above > 0 && strings.HasPrefix(d.lines[above-1].text, indent+"#") {
		above--
	}
	if !slices.ContainsFunc(d.lines[above:s.from], func(l line) bool { return strings.HasPrefix(strings.TrimLeft(l.comment, "# "), "-") }) {
		s.from = above
	}
	d.clear(s)
	for i := s.from; i < s.to; i++ {
		d.lines[i].comment = ""
	}
}

func (d *document) clear(s span) {
	for i := s.from; i < s.to; i++ {
		d.lines[i].becomes = nil
	}
}

func (d *document) addAfter(spans []span, lines []string) {
	last := &d.lines[spans[len(spans)-1].to-1]
	last.becomes = append(last.becomes, lines...)
}

func (d *document) commentsIn(s span, indent string) (comments []string) {
	for _, l := range d.lines[s.from:s.to] {
		if l.comment != "" {
			comments = append(comments, indent+l.comment)
		}
	}
	return comments
}
