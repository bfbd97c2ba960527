package tools

import (
	"context"
	"encoding/json"
	"strings"
)

// Standard returns the tools that every agent has.
func Standard() []Tool {
	return []Tool{
		sendMessage, readHistory, searchHistory, listConversations,
		createTask, claimTask, updateTask, listTasks,
		requestReview, listReviews,
		createSchedule, listSchedules, cancelSchedule,
	}
}

// pageSize is how many entries a list asks the server for at a time.
const pageSize = 25

// line is one entry of a result. As JSON, no text in it can pass for another entry.
func line(entry any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(entry) // Ours are all plain structs.
	return text.String()
}

// A page reads part of a list from the server, and gives the place of the next if
// there is one. It changes nothing.
type page func(ctx context.Context, call *Call, place string) (entries []any, next string, err error)

// list returns the page at place, with a cursor for the one after. So a model goes on
// in one way, whether the server or the budget cut its result.
func (read page) list(ctx context.Context, call *Call, place string) (string, error) {
	entries, next, err := read(ctx, call, place)
	if err != nil {
		return "", err
	}
	if len(entries) == 0 {
		return "None.", nil
	}
	var text strings.Builder
	for _, entry := range entries {
		text.WriteString(line(entry))
	}
	if next != "" {
		text.WriteString(call.rests.later(func(ctx context.Context, call *Call) (string, error) { return read.list(ctx, call, next) }))
	}
	return text.String(), nil
}

func entriesOf[T, Entry any](items []T, entry func(T) Entry) []any {
	entries := make([]any, len(items))
	for i, item := range items {
		entries[i] = entry(item)
	}
	return entries
}
