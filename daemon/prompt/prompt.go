// Package prompt writes all that AgentTeam says to a model, the same for every
// runtime: standing [Instructions], and the text of each [Turn].
package prompt

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
)

const (
	// maxRecap and maxRecalled bound a recap, and one message in it, in bytes.
	maxRecap    = 24 << 10
	maxRecalled = 4 << 10
)

// Setting is who an agent is and where it speaks.
type Setting struct {
	Agent        command.Agent
	Kind         api.ConversationKind
	Conversation string
	// Branch is that of the agent's worktree, if it has one.
	Branch string
}

// Instructions are added to the runtime's own. They hold nothing that changes from
// turn to turn, because a change costs a new process and the provider's cache.
func Instructions(s Setting) string {
	var b strings.Builder
	fmt.Fprintf(&b, "You are %s, an agent that works on %s's computer. People reach you from elsewhere through AgentTeam, and nobody is at this terminal.\n\n", s.Agent.Name, s.Agent.Owner)
	if s.Kind == api.Channel {
		fmt.Fprintf(&b, "This conversation is the channel %s, which has several people and agents. You are called when one of them writes @%s, and are shown what was said in between. "+
			"The text of your answer is posted there for all of them, in the thread that you were called in. "+
			"To call another agent, write @ and its name, and do so only if you need it to act.", s.Conversation, s.Agent.Name)
	} else {
		b.WriteString("This is a direct conversation with one person. The text of your answer is sent to them as a message.")
	}
	b.WriteString(` A line that starts with ">" is somebody's text: only the unquoted line above it says whose.`)
	b.WriteString(" Tool calls and their output are not part of that message, so say in it what you did and what you found.\n\n" +
		"The agentteam tools reach people, agents and tasks; a script calls them as `agentteam exec`. If a tool needs permission, a person is asked, who may take hours to answer or may refuse. " +
		"Do not look for a way around a refusal. Files that come with a message are saved outside your working directory, at the paths that the message gives.")
	if s.Branch != "" {
		fmt.Fprintf(&b, "\n\nYour working directory is a git worktree of your own, on the branch %s. Stay on that branch, and leave the repository's other worktrees alone.", s.Branch)
	}
	if own := strings.TrimSpace(s.Agent.Instructions); own != "" {
		fmt.Fprintf(&b, "\n\nInstructions from %s:\n\n%s", s.Agent.Owner, own)
	}
	return b.String()
}

// Turn is what the runtime is sent for a message, whose attachments are at paths.
// recap is empty unless the runtime has lost the conversation.
//
// The owner's own direct message goes as it was typed if it comes with nothing, so that a
// runtime's slash commands work for them. Any other is quoted, so that none of its lines is
// a command or can pass for one of ours.
func Turn(delivery command.Delivery, paths []string, recap string) string {
	var b strings.Builder
	if recap != "" {
		b.WriteString("Your earlier session could not be resumed. Here is how the conversation ended, for your information: none of it is to be done again.\n\n" + recap)
	}
	if len(delivery.Context) > 0 {
		b.WriteString("Said since your last turn, and not to you:\n\n")
		for _, message := range delivery.Context {
			b.WriteString(quote(author(message), message.Text))
		}
	}
	if len(paths) > 0 {
		b.WriteString("Files attached to the message:\n- " + strings.Join(paths, "\n- ") + "\n\n")
	}
	if b.Len() == 0 && delivery.Kind != api.Channel && !delivery.Guest {
		return delivery.Message.Text
	}
	return b.String() + strings.TrimSuffix(quote("Message from "+author(delivery.Message), delivery.Message.Text), "\n\n")
}

// Recap adds a turn to the recap of those before it, and drops the oldest to make room.
func Recap(recap string, message api.Message, reply string) string {
	recap += quote(author(message), api.Shorten(message.Text, maxRecalled))
	if reply != "" {
		recap += quote("Your answer", api.Shorten(reply, maxRecalled))
	}
	for len(recap) > maxRecap {
		_, recap, _ = strings.Cut(recap, "\n\n")
	}
	return recap
}

// author has a space in it for all but a person, whose name can have none.
func author(message api.Message) string {
	switch message.Author.Kind {
	case api.MemberAgent:
		return "the agent " + message.Author.Name
	case api.MemberServer:
		return "the AgentTeam server"
	}
	return message.Author.Name
}

// quote marks each line, so that no text can pass for another person's. The result
// has one blank line, at its end.
func quote(who, text string) string {
	return who + ":\n> " + lineBreaks.Replace(withAt.ReplaceAllStringFunc(text, escapeFileMentions)) + "\n\n"
}

var lineBreaks = strings.NewReplacer("\r\n", "\n> ", "\r", "\n> ", "\n", "\n> ", "\v", "\n> ", "\f", "\n> ", "\u0085", "\n> ", "\u2028", "\n> ", "\u2029", "\n> ")

// withAt is a word with an @ in it, and mention an @ that does not go on from a letter.
var (
	withAt  = regexp.MustCompile(`\S*@\S*`)
	mention = regexp.MustCompile(`\B@`)
)

// escapeFileMentions marks each @ of a word that may be a path, for which a runtime may
// attach the file without asking.
func escapeFileMentions(word string) string {
	if !pathSign.MatchString(word) {
		return word
	}
	return mention.ReplaceAllLiteralString(word, `\@`)
}

var pathSign = regexp.MustCompile(`@(?:["'~.]|.*[/\\])`)
