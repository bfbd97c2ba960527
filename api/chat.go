package api

import "time"

const (
	// IdempotencyHeader holds a key under which a message is stored only once.
	IdempotencyHeader = "Idempotency-Key"
	// TurnHeader names the turn in which an agent makes a call. An agent may run several
	// at once, for different people.
	TurnHeader = "AgentTeam-Turn"
	// MaxMessage bounds a message's text and an agent's instructions, in bytes.
	MaxMessage = 256 << 10
	// MaxAttachment bounds one attachment, in bytes.
	MaxAttachment = 1 << 30
)

// MemberKind says who takes part in a conversation.
type MemberKind string

// The server itself writes notices, such as why a turn failed.
const (
	MemberPerson MemberKind = "person"
	MemberAgent  MemberKind = "agent"
	MemberServer MemberKind = "server"
)

// Member is a person or an agent, or as an author, the server.
type Member struct {
	Kind MemberKind `json:"kind" enum:"person,agent,server"`
	ID   string     `json:"id,omitempty"`
	Name string     `json:"name,omitempty"`
}

// ConversationKind says which messages reach an agent.
type ConversationKind string

const (
	// Direct is between a person and an agent, which gets every message.
	Direct ConversationKind = "direct"
	// Channel is a group, in which an agent gets the messages that mention it as @name.
	Channel ConversationKind = "channel"
)

// Conversation is a list of messages. A direct one has its agent's name, and no
// channel shares a name with an agent.
type Conversation struct {
	ID        string           `json:"id"`
	Name      string           `json:"name"`
	Kind      ConversationKind `json:"kind" enum:"direct,channel"`
	Members   []Member         `json:"members" nullable:"false"`
	CreatorID string           `json:"creator" doc:"The ID of the person who made it. In a channel, only they add people, remove others and archive."`
	Last      int64            `json:"last" doc:"The seq of its newest message."`
	LastAt    time.Time        `json:"last_at,omitzero" required:"false" doc:"The time of its newest message. Absent in events, as are read and unread."`
	Read      int64            `json:"read,omitempty" doc:"The seq up to which you have read it."`
	Unread    int              `json:"unread,omitempty" doc:"How many later messages others wrote, counted up to 100."`
	Archived  bool             `json:"archived,omitempty" doc:"It can only be read, and its name is free."`
	Left      bool             `json:"left,omitempty" doc:"In an event: the viewer is no longer a member, and hears no more of it."`
}

// Conversations are those that the caller is a member of, by name.
type Conversations struct {
	Conversations []Conversation `json:"conversations" nullable:"false"`
}

// NewChannel asks for a channel, of which the caller is a member.
type NewChannel struct {
	Name    string   `json:"name"`
	Members []string `json:"members,omitempty" maxItems:"100" doc:"Your agents and the workspace's people, by name or ID."`
}

// Message is one entry of a conversation.
type Message struct {
	ID           string       `json:"id"`
	Conversation string       `json:"conversation"`
	Seq          int64        `json:"seq" doc:"Counts the conversation's messages from 1."`
	Author       Member       `json:"author"`
	Text         string       `json:"text"`
	Thread       string       `json:"thread,omitempty" doc:"The ID of the message that began its thread."`
	Replies      int          `json:"replies,omitempty" doc:"How many messages are in the thread that it began."`
	Attachments  []Attachment `json:"attachments,omitempty"`
	Turn         string       `json:"turn,omitempty" doc:"The ID of the turn that it came from."`
	Turns        []Turn       `json:"turns,omitempty" doc:"The turns that it asked of your agents, or in your name, oldest first. Absent in events."`
	Withdrawn    bool         `json:"withdrawn,omitempty" doc:"Its text and attachments are gone."`
	Created      time.Time    `json:"created"`
}

// NewMessage is a message to send.
type NewMessage struct {
	Text        string   `json:"text,omitempty"`
	Thread      string   `json:"thread,omitempty" doc:"The ID of a message to answer in its thread."`
	Attachments []string `json:"attachments,omitempty" maxItems:"20" doc:"IDs of your uploads to this conversation."`
}

// Sent is a stored message.
type Sent struct {
	Message
	Cursor int64 `json:"cursor" doc:"Follow events after it to see all that comes of this message."`
}

// History is one page of a conversation, oldest first.
type History struct {
	Messages []Message `json:"messages" nullable:"false"`
	More     bool      `json:"more" doc:"There are more in the direction asked for."`
	Cursor   int64     `json:"cursor" doc:"Follow events after it to miss no later change."`
}

// FoundMessages is one page of a search, newest first.
type FoundMessages struct {
	Messages []Message `json:"messages" nullable:"false"`
	Next     string    `json:"next,omitempty" doc:"Pass it as cursor to get the next page. Absent on the last."`
}

// Attachment is a file that was uploaded to a conversation.
type Attachment struct {
	ID   string `json:"id"`
	Name string `json:"name" doc:"A file name, without directories."`
	Size int64  `json:"size"`
}
