package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

// sendPatience is how long a message is offered again while its fate is unknown.
const sendPatience = 30 * time.Second

const waitHelp = `With --wait, the reply goes to standard output as it is written, and tool calls and
requests go to standard error. Requests are asked on the terminal; without one, it
prints the command that answers each and goes on waiting.

Ctrl-C interrupts the turn. If the terminal closes or the network drops, the turn goes
on, and "agentteam watch" picks it up again.

It exits with 0 if the turn completed, 1 if it failed, and 2 if it was interrupted or withdrawn.`

func sendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "send NAME [TEXT...]", Short: "Send a message to an agent or a channel", Args: takesAtLeast("NAME"),
		Long: "Sends a message to an agent or a channel, and prints its ID. Without TEXT, or if the last word\nis \"-\", it adds standard input.\n\n" + waitHelp,
		Example: `  agentteam send fixer "make the tests pass" --wait
  go test ./... 2>&1 | agentteam send fixer "why does this fail?" - --wait
  agentteam send release "@fixer what does this show?" --attach crash.png`,
	}
	var message api.NewMessage
	waiting := waitFlags(cmd)
	files := cmd.Flags().StringArrayP("attach", "a", nil, "send this `FILE` along; may be repeated")
	cmd.Flags().StringVar(&message.Thread, "thread", "", "answer in the thread of this `MESSAGE`")
	key := cmd.Flags().String("key", "", "an idempotency `KEY`: sending again with it starts nothing new")
	cmd.MarkFlagsMutuallyExclusive("key", "attach") // an upload is new each time, and so would the message be
	return clientCommand(cmd, func(c *client.Client, args []string) error {
		ctx := cmd.Context()
		conversation, err := c.Conversation(ctx, args[0])
		if err != nil {
			return err
		}
		if message.Text, err = messageText(cmd, args[1:], len(*files) > 0); err != nil {
			return err
		}
		for _, path := range *files {
			attachment, err := attach(ctx, c, conversation.ID, path)
			if err != nil {
				return err
			}
			message.Attachments = append(message.Attachments, attachment.ID)
		}
		sent, err := sendOnce(ctx, c, conversation, message, cmp.Or(*key, rand.Text()))
		if err != nil {
			return err
		}
		return waiting.afterSending(cmd, c, conversation, sent)
	})
}

func messageText(cmd *cobra.Command, words []string, hasFiles bool) (text string, err error) {
	if len(words) == 0 && !hasFiles {
		if isTerminal(os.Stdin) {
			return "", fmt.Errorf(`TEXT is missing: give it, pipe it in, or write "-" to type it; usage: %s`, cmd.UseLine())
		}
		words = []string{"-"}
	}
	if len(words) == 0 || words[len(words)-1] != "-" {
		return strings.Join(words, " "), nil
	}
	// A read cannot be cancelled, and Ctrl-C must not wait for it.
	read := make(chan error, 1)
	var piped string
	go func() {
		var err error
		piped, err = readMessageText(cmd.InOrStdin(), "standard input")
		read <- err
	}()
	select {
	case err = <-read:
		return strings.Join(words[:len(words)-1], " ") + either(len(words) > 1, "\n\n", "") + piped, err
	case <-cmd.Context().Done():
		return "", cmd.Context().Err()
	}
}

func attach(ctx context.Context, c *client.Client, conversation, path string) (api.Attachment, error) {
	file, err := os.Open(path)
	if err != nil {
		return api.Attachment{}, fmt.Errorf("nothing was sent: %w", err)
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return api.Attachment{}, err
	case info.IsDir():
		return api.Attachment{}, fmt.Errorf(`nothing was sent: %s is a directory. Attach an archive of it, or copy it with "agentteam cp"`, path)
	case info.Size() > api.MaxAttachment:
		return api.Attachment{}, fmt.Errorf("nothing was sent: %s is over %d GiB, the most for an attachment", path, api.MaxAttachment>>30)
	}
	var content io.Reader = file
	if info.Size() >= progressFrom {
		progress, done := showProgress(printable(info.Name()), info.Size())
		defer done()
		content = io.TeeReader(file, progress)
	}
	return c.Attach(ctx, conversation, filepath.Base(path), content)
}

// sendOnce stores the message exactly once, also if an answer is lost on the way.
func sendOnce(ctx context.Context, c *client.Client, to api.Conversation, message api.NewMessage, key string) (sent api.Sent, err error) {
	err = insist(ctx, func() error {
		sent, err = c.Send(ctx, to.ID, message, key)
		return err
	})
	if err != nil && !refused(err) && ctx.Err() == nil {
		err = fmt.Errorf("%w\nThe message may have arrived. Look before you send it again: agentteam history %s", err, shellWord(to.Name))
	}
	return sent, err
}

// insist repeats a call that is harmless to repeat, until the server has judged it.
func insist(ctx context.Context, call func() error) error {
	for began, pause := time.Now(), 50*time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := call()
		if err == nil || refused(err) || time.Since(began) > sendPatience {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func refused(err error) bool {
	problem, ok := errors.AsType[*api.Problem](err)
	return ok && problem.Status < http.StatusInternalServerError
}

// waitOptions say what to do once a message is stored.
type waitOptions struct{ wait, approve bool }

func waitFlags(cmd *cobra.Command) *waitOptions {
	var o waitOptions
	cmd.Flags().BoolVarP(&o.wait, "wait", "w", false, "show the turn as it happens, and exit with its outcome")
	cmd.Flags().BoolVar(&o.approve, "approve", false, "wait, and say yes to this turn's permission requests")
	return &o
}

func (o *waitOptions) afterSending(cmd *cobra.Command, c *client.Client, to api.Conversation, sent api.Sent) error {
	if len(sent.Turns) == 0 {
		cmd.PrintErrln("Sent. No agent was asked: in a channel, mention one of its agents as @NAME.")
	} else if o.wait || o.approve {
		return followOwn(cmd, c, to, sent, o.approve)
	}
	fmt.Fprintln(cmd.OutOrStdout(), printable(sent.ID))
	for _, turn := range sent.Turns {
		cmd.PrintErrln(cmp.Or(offlineNote(cmd.Context(), c, turn), "Sent. To see the reply: agentteam watch "+shellWord(turn.Agent.Name)))
	}
	return nil
}

// offlineNote is empty unless a turn waits for its machine.
func offlineNote(ctx context.Context, c *client.Client, turn api.Turn) string {
	if turn.Status != api.TurnWaiting {
		return ""
	}
	agent, err := c.Agent(ctx, turn.Agent.ID)
	if err != nil || agent.State != api.AgentOffline {
		return ""
	}
	return fmt.Sprintf("%s is offline, so the message waits for it. To take it back: agentteam withdraw %s", printable(agent.Machine.Name), shellWord(turn.Message))
}
