package api

import (
	"slices"
	"strings"
)

const cutMark = "\n[… cut …]\n"

// Shorten returns at most limit bytes of text. It takes out the middle, since the
// end of a reply or a log says as much as its start.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	half := (limit - len(cutMark)) / 2
	if half < 1 {
		return strings.ToValidUTF8(text[:limit], "")
	}
	return strings.ToValidUTF8(text[:half], "") + cutMark + strings.ToValidUTF8(text[len(text)-half:], "")
}

// textOverhead stands for the name and the framing that come with each string.
const textOverhead = 16

// Size is no less than the length of the event's encoding on a link, but for its numbers.
func (e AgentEvent) Size() (size int) {
	for _, text := range e.Texts() {
		size += len(*text) + textOverhead
	}
	return size
}

// Within returns a copy of the event whose Size is at most limit, of 16 KiB or more,
// and whether that took cutting. The longest strings give way first.
func (e AgentEvent) Within(limit int) (shown AgentEvent, cut bool) {
	if e.Size() <= limit {
		return e, false
	}
	e.detach()
	texts := e.Texts()
	slices.SortFunc(texts, func(a, b *string) int { return len(*a) - len(*b) })
	room := limit - len(texts)*textOverhead
	for i, text := range texts {
		*text = Shorten(*text, room/(len(texts)-i))
		room -= len(*text)
	}
	return e, true
}

// detach gives the event parts of its own, with no more questions than can be shown.
func (e *AgentEvent) detach() {
	const most = 12
	e.Tool, e.Request, e.Usage, e.End = copyOf(e.Tool), copyOf(e.Request), copyOf(e.Usage), copyOf(e.End)
	if r := e.Request; r != nil {
		r.Questions = slices.Clone(r.Questions[:min(len(r.Questions), most)])
		for i, q := range r.Questions {
			r.Questions[i].Options = slices.Clone(q.Options[:min(len(q.Options), most)])
		}
	}
}

func copyOf[T any](part *T) *T {
	if part == nil {
		return nil
	}
	return new(*part)
}

// Texts points at each string of the event that a runtime or a model may have written.
func (e *AgentEvent) Texts() []*string {
	texts := []*string{&e.Text}
	if t := e.Tool; t != nil {
		texts = append(texts, &t.ID, &t.Name, &t.Title, &t.Input, &t.Output)
	}
	if r := e.Request; r != nil {
		texts = append(texts, &r.ID, &r.Tool, &r.Title, &r.Command, &r.Diff, &r.Input, &r.Plan)
		for i := range r.Questions {
			texts = append(texts, &r.Questions[i].Text)
			for j := range r.Questions[i].Options {
				texts = append(texts, &r.Questions[i].Options[j].Label, &r.Questions[i].Options[j].Description)
			}
		}
	}
	if e.Usage != nil {
		texts = append(texts, &e.Usage.Model)
	}
	if e.End != nil {
		texts = append(texts, &e.End.Detail)
	}
	return texts
}
