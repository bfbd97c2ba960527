package chat_test

import (
	"fmt"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/server/store"
)

// fill adds questions, their finished turns and their replies, many to a commit.
func (r *rig) fill(agent api.Agent, conversation string, messages int) {
	for done := 0; done < messages; done += 1000 {
		check(r.store.Update(r.ctx, r.workspace, func(tx *store.Tx) error {
			for i := done; i < done+1000; i++ {
				message := api.Message{Conversation: conversation, Text: fmt.Sprintf("please make test n%d pass before the next release", i)}
				check(tx.AddMessage(&message, store.Receipt{}))
				check(tx.Publish(message.ID, store.Audience{Conversation: conversation}, api.Event{Type: api.EventMessage, Message: &message}))
				if i%2 == 0 {
					turn := store.Turn{Turn: api.Turn{Agent: api.Ref{ID: agent.ID}, Conversation: conversation, Message: message.ID}, MessageSeq: message.Seq, Chain: message.ID}
					check(tx.AddTurn(&turn))
					turn.Status, turn.Started, turn.Ended = api.TurnCompleted, store.Now(), store.Now()
					check(tx.SaveTurn(turn.Turn))
				}
			}
			return nil
		}))
	}
}

// BenchmarkLongConversation should give the same times at either size.
func BenchmarkLongConversation(b *testing.B) {
	for _, size := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			r := start(b)
			m := r.laptop()
			agent := m.agent("fixer")
			r.fill(agent, must(r.CreateChannel(r.ctx, api.NewChannel{Name: "team", Members: []string{"fixer"}})).ID, size)
			events := r.follow(r.Client, "team", client.FromNow)
			run := func(name string, step func()) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						step()
					}
				})
			}
			run("newest", func() { must(r.History(r.ctx, "team", client.Page{})) })
			run("middle", func() { must(r.History(r.ctx, "team", client.Page{Before: int64(size / 2)})) })
			run("common word", func() { must(r.SearchMessages(r.ctx, "release", "team", "", 0)) })
			run("rare word", func() { must(r.SearchMessages(r.ctx, "n77 release", "", "", 0)) })
			run("turns", func() { must(r.Turns(r.ctx, "fixer", "", 0)) })
			run("agents", func() { must(r.Agents(r.ctx)) })
			run("whole turn", func() {
				must(r.Send(r.ctx, "team", api.NewMessage{Text: "@fixer go"}, store.NewID("key")))
				m.report(m.take().Turn, started, reply("done"), ended(api.TurnCompleted))
				until(b, events, turnEnds)
			})
		})
	}
}
