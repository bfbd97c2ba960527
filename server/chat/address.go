package chat

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	// maxRelayed is how many turns agents may ask of each other because of one message
	// from a person. It counts turns, not depth, so mentions that fan out end as soon.
	maxRelayed = 20
	// maxOpenTurns bounds what may wait for one agent.
	maxOpenTurns = 10_000
)

// cause is what led to a message.
type cause struct {
	// person began the chain, and everything in it runs with their rights.
	person string
	// chain is empty for a person's own message, which begins one.
	chain string
	// inPerson is set if they wrote this very message, and no program did for them.
	inPerson bool
}

// address starts a turn for each agent that a message is for. A person hears of a
// refusal at once and nothing is stored. An agent's message stays, with a notice.
func (c *change) address(conversation api.Conversation, message api.Message, from cause) ([]api.Turn, error) {
	var turns []api.Turn
	for _, member := range recipients(conversation, message) {
		agent, err := c.Agent(member.ID)
		if err != nil {
			return nil, err
		}
		turn, err := c.startTurn(agent, message, from)
		if err == nil {
			turns = append(turns, turn)
		} else if remote.IsPublic(err) && from.chain != "" {
			err = c.notice(message, "", fmt.Sprintf("@%s was not asked. %s", agent.Name, err))
		}
		if err != nil {
			return nil, err
		}
	}
	return turns, nil
}

func (c *change) startTurn(agent store.Agent, message api.Message, from cause) (api.Turn, error) {
	if err := c.admitTurn(agent, from); err != nil {
		return api.Turn{}, err
	}
	turn := store.Turn{
		Turn:      api.Turn{Agent: api.Ref{ID: agent.ID, Name: agent.Name}, Conversation: message.Conversation, Message: message.ID, PersonID: from.person},
		MachineID: agent.Machine.ID, OwnerID: agent.Owner.ID, MessageSeq: message.Seq,
		Chain: cmp.Or(from.chain, message.ID), Relayed: from.chain != "",
		Guest: !from.inPerson || from.person != agent.Owner.ID,
	}
	if err := c.AddTurn(&turn); err != nil {
		return api.Turn{}, err
	}
	if err := c.queue(agent.Machine.ID, agent.ID, turn.ID, nil); err != nil {
		return api.Turn{}, err
	}
	return turn.Turn, c.publishTurn(turn)
}

func (c *change) admitTurn(agent store.Agent, from cause) error {
	if access, err := c.AgentAccess(from.person, agent); err != nil {
		return err
	} else if access == "" {
		return remote.Errorf(api.CodeForbidden, "%s takes requests only from its owner, %s, and from those to whom they have opened it. Ask them.", agent.Name, agent.Owner.Name)
	}
	if agent.OpenTurns >= maxOpenTurns {
		return remote.Errorf(api.CodeSendLimit, "%d messages are waiting for %s already. Let it work through them, or stop it.", maxOpenTurns, agent.Name)
	}
	if from.chain == "" {
		return nil
	}
	relayed, err := c.RelayedIn(from.chain)
	if relayed >= maxRelayed {
		return remote.Errorf(api.CodeSendLimit, "Agents have asked each other %d times since a person's message. Mention it yourself to go on.", maxRelayed)
	}
	return err
}

func (c *change) queue(machineID, agentID, turnID string, order *store.Command) error {
	c.machines[machineID] = struct{}{}
	return c.AddWork(machineID, store.Work{Work: command.Work{Agent: agentID}, Turn: turnID, Command: order})
}

// A mention does not stand inside a word, a mail address or a path.
var mention = regexp.MustCompile(`(?:^|[^A-Za-z0-9@/])@([A-Za-z0-9][A-Za-z0-9._-]*)`)

func recipients(conversation api.Conversation, message api.Message) []api.Member {
	agents := map[string]api.Member{}
	var found []api.Member
	for _, member := range conversation.Members {
		switch {
		case member.Kind != api.MemberAgent || member.ID == message.Author.ID || conversation.Archived:
		case conversation.Kind == api.Direct:
			found = append(found, member)
		default:
			agents[strings.ToLower(member.Name)] = member
		}
	}
	if len(agents) == 0 {
		return found
	}
	for _, match := range mention.FindAllStringSubmatch(message.Text, -1) {
		name := strings.ToLower(match[1])
		if _, exact := agents[name]; !exact {
			name = strings.TrimRight(name, "._-") // the end of a sentence, or of emphasis
		}
		if member, ok := agents[name]; ok {
			found = append(found, member)
			delete(agents, name)
		}
	}
	return found
}
