package tools

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

// maxFound is how much of a message a search shows, in bytes.
const maxFound = 1000

type sendInput struct {
	Text   string   `json:"text"`
	To     string   `json:"to,omitempty" doc:"#channel or @person. Default: here"`
	Thread string   `json:"thread,omitempty" doc:"ID of a message to reply to"`
	Files  []string `json:"files,omitempty" maxItems:"20" doc:"Paths in your folder to attach"`
}

var sendMessage = Define("send_message", "Send a message or files now. Your final answer is posted without this. @name in a channel calls that agent.", Changes,
	func(ctx context.Context, call *Call, in sendInput) (string, error) {
		to, err := call.target(ctx, in.To)
		if err != nil {
			return "", err
		}
		message := api.NewMessage{Text: in.Text, Thread: in.Thread}
		if in.To == "" {
			message.Thread = cmp.Or(in.Thread, call.Message.Thread)
		}
		if message.Attachments, err = call.attach(ctx, to, in.Files); err != nil {
			return "", err
		}
		// With a key, the transport may send again on a connection that turns out dead.
		sent, err := call.Server.Send(ctx, to, message, rand.Text())
		if err == nil {
			call.Sent()
		}
		return line(map[string]string{"sent": sent.ID}), err
	})

type messageEntry struct {
	ID        string   `json:"id"`
	In        string   `json:"in,omitempty"`
	Seq       int64    `json:"seq"`
	From      string   `json:"from"`
	Time      string   `json:"time"`
	Thread    string   `json:"thread,omitempty"`
	Text      string   `json:"text"`
	Files     []string `json:"files,omitempty"`
	Withdrawn bool     `json:"withdrawn,omitempty"`
}

func messageOf(m api.Message) messageEntry {
	entry := messageEntry{ID: m.ID, Seq: m.Seq, From: nameOf(m.Author), Time: m.Created.UTC().Format(time.RFC3339), Thread: m.Thread, Text: m.Text, Withdrawn: m.Withdrawn}
	for _, file := range m.Attachments {
		entry.Files = append(entry.Files, file.Name)
	}
	return entry
}

// nameOf keeps an agent or the server from passing for a person, whose name has no spaces.
func nameOf(member api.Member) string {
	switch member.Kind {
	case api.MemberAgent:
		return member.Name + " (agent)"
	case api.MemberServer:
		return "AgentTeam (server)"
	}
	return member.Name
}

type historyInput struct {
	In     string `json:"in,omitempty" doc:"#channel or @person. Default: here"`
	Thread string `json:"thread,omitempty" doc:"A message's ID"`
	Before int64  `json:"before,omitempty" doc:"A message's seq"`
}

var readHistory = Define("read_history", "Read a conversation, newest first.", Reads, func(ctx context.Context, call *Call, in historyInput) (string, error) {
	conversation, err := call.target(ctx, in.In)
	if err != nil {
		return "", err
	}
	return page(func(ctx context.Context, call *Call, place string) (entries []any, next string, err error) {
		before, _ := strconv.ParseInt(place, 10, 64) // We wrote it.
		history, err := call.Server.History(ctx, conversation, client.Page{Before: before, Thread: in.Thread, Limit: pageSize})
		if history.More && len(history.Messages) > 0 {
			next = strconv.FormatInt(history.Messages[0].Seq, 10)
		}
		slices.Reverse(history.Messages)
		return entriesOf(history.Messages, messageOf), next, err
	}).list(ctx, call, strconv.FormatInt(in.Before, 10))
})

type searchInput struct {
	Words string `json:"words"`
	In    string `json:"in,omitempty" doc:"#channel or @person. Default: all"`
}

var searchHistory = Define("search_history", "Find messages that have all the words.", Reads, func(ctx context.Context, call *Call, in searchInput) (string, error) {
	conversation, err := call.filter(ctx, in.In)
	if err != nil {
		return "", err
	}
	labels, err := call.labels(ctx)
	if err != nil {
		return "", err
	}
	return page(func(ctx context.Context, call *Call, place string) ([]any, string, error) {
		found, err := call.Server.SearchMessages(ctx, in.Words, conversation, place, pageSize)
		return entriesOf(found.Messages, func(m api.Message) messageEntry {
			entry := messageOf(m)
			entry.In, entry.Text = labels[m.Conversation], api.Shorten(m.Text, maxFound)
			return entry
		}), found.Next, err
	}).list(ctx, call, "")
})

type conversationEntry struct {
	Name     string   `json:"name"`
	Members  []string `json:"members"`
	Here     bool     `json:"here,omitempty"`
	Archived bool     `json:"archived,omitempty"`
}

var listConversations = Define("list_conversations", "List your channels and direct conversations, with their members.", Reads, func(ctx context.Context, call *Call, _ struct{}) (string, error) {
	return page(func(ctx context.Context, call *Call, _ string) ([]any, string, error) {
		all, err := call.Server.Conversations(ctx)
		return entriesOf(all, func(c api.Conversation) conversationEntry {
			entry := conversationEntry{Name: labelOf(c), Here: c.ID == call.Conversation.ID, Archived: c.Archived}
			for _, member := range c.Members {
				entry.Members = append(entry.Members, nameOf(member))
			}
			return entry
		}), "", err
	}).list(ctx, call, "")
})
