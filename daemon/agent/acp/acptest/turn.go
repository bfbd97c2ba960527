package acptest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

var stepPattern = regexp.MustCompile(`\[\[(\w+) ?(.*?)\]\]`)

// A turn plays the script of one prompt. Its context ends with a cancel.
type turn struct {
	ctx    context.Context
	agent  *agent
	prompt Prompt
}

func (t *turn) play() error {
	text := strings.TrimSpace(t.prompt.Text)
	line := strings.TrimPrefix(text[strings.LastIndexByte(text, '\n')+1:], "> ") // which quotes a message
	steps := stepPattern.FindAllStringSubmatch(line, -1)
	if steps == nil {
		t.say("echo: " + line)
	}
	for _, step := range steps {
		if err := errors.Join(t.step(step[1], step[2]), t.ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (t *turn) step(name, arg string) error {
	switch name {
	case "say":
		t.say(arg)
	case "env":
		t.say(os.Getenv(arg) + "\n")
	case "think":
		t.update(sdk.UpdateAgentThoughtText(arg))
	case "stream":
		n, err := strconv.Atoi(arg)
		for i := range n {
			t.say(fmt.Sprint(i, " "))
		}
		return err
	case "clock":
		t.say(fmt.Sprint(time.Now().UnixNano(), " "))
	case "write":
		return t.write(arg)
	case "run":
		return t.tool("shell", sdk.ToolKindExecute, object{"command": arg}, nil, "ran "+arg, nil)
	case "plan":
		return t.tool("plan", sdk.ToolKindSwitchMode, object{}, []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(arg))}, "approved", nil)
	case "ask":
		return t.ask(arg)
	case "history":
		prompts, err := readPrompts(t.agent.dir)
		t.say(fmt.Sprint("turn ", len(slices.DeleteFunc(prompts, func(p Prompt) bool { return p.Session != t.prompt.Session }))))
		return err
	case "sleep":
		d, err := time.ParseDuration(arg)
		t.sleep(d)
		return err
	case "wait":
		for _, err := os.Stat(arg); err != nil && t.ctx.Err() == nil; _, err = os.Stat(arg) {
			t.sleep(5 * time.Millisecond)
		}
	case "hang":
		<-t.ctx.Done()
	case "freeze":
		time.Sleep(24 * time.Hour)
	case "crash":
		crash()
	case "fail":
		return errors.New(arg)
	case "logout":
		return sdk.NewAuthRequired(nil)
	case "junk":
		fmt.Print("not JSON\n\x00\xff\xfe\n\n[1]\n{\"method\":7}\n")
		fmt.Printf(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":%q,"update":{"sessionUpdate":"tool_call",`+
			`"toolCallId":"junk","title":"junk","status":"completed","content":[{"type":"content","content":{"type":"text","text":"%s"}}]}}}`+"\n",
			t.prompt.Session, "\\u0000\xff"+strings.Repeat("x", 20<<20))
	case "spawn":
		child := exec.Command(Command("")[0], childArg)
		if err := child.Start(); err != nil {
			return err
		}
		t.say(strconv.Itoa(child.Process.Pid))
	default:
		return fmt.Errorf("the script has no step %q", name)
	}
	return nil
}

func (t *turn) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-t.ctx.Done():
	}
}

func (t *turn) say(text string) { t.update(sdk.UpdateAgentMessageText(text)) }

func (t *turn) update(update sdk.SessionUpdate) {
	// It fails only once the turn is cancelled or nobody listens.
	_ = t.agent.conn.SendNotification(t.ctx, sdk.ClientMethodSessionUpdate,
		sdk.SessionNotification{SessionId: sdk.SessionId(t.prompt.Session), Update: update})
}

func (t *turn) write(arg string) error {
	name, text, _ := strings.Cut(arg, " ")
	path := filepath.Join(t.prompt.Dir, name)
	diff := sdk.ToolDiffContent(path, text+"\n")
	if old, err := os.ReadFile(path); err == nil {
		diff.Diff.OldText = sdk.Ptr(string(old))
	}
	return t.tool("write", sdk.ToolKindEdit, object{"path": path}, []sdk.ToolCallContent{diff}, "wrote "+name, func() error {
		return os.WriteFile(path, []byte(text+"\n"), 0o644)
	})
}

// tool announces a call and asks about it by its ID alone, as the protocol allows.
func (t *turn) tool(name string, kind sdk.ToolKind, input object, content []sdk.ToolCallContent, result string, act func() error) error {
	id := sdk.ToolCallId(rand.Text())
	t.update(sdk.StartToolCall(id, name, sdk.WithStartKind(kind), sdk.WithStartRawInput(input), sdk.WithStartContent(content)))
	answer, err := sdk.SendRequest[sdk.RequestPermissionResponse](t.agent.conn, t.ctx, sdk.ClientMethodSessionRequestPermission,
		sdk.RequestPermissionRequest{
			SessionId: sdk.SessionId(t.prompt.Session),
			ToolCall:  sdk.ToolCallUpdate{ToolCallId: id},
			Options: []sdk.PermissionOption{
				{OptionId: "once", Name: "Allow", Kind: sdk.PermissionOptionKindAllowOnce},
				{OptionId: "no", Name: "Deny", Kind: sdk.PermissionOptionKindRejectOnce},
			},
		})
	if err != nil {
		return err
	}
	status := sdk.ToolCallStatusCompleted
	if chosen := answer.Outcome.Selected; chosen == nil || chosen.OptionId != "once" {
		status, result = sdk.ToolCallStatusFailed, "denied"
	} else if act != nil {
		if err := act(); err != nil {
			return err
		}
	}
	t.update(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(status), sdk.WithUpdateContent([]sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(result))})))
	t.say(result)
	return nil
}

func (t *turn) ask(question string) error {
	answer, err := sdk.SendRequest[struct{ Content struct{ Choice string } }](t.agent.conn, t.ctx, sdk.ClientMethodElicitationCreate, object{
		"mode": "form", "sessionId": t.prompt.Session, "message": question,
		"requestedSchema": object{"type": "object", "properties": object{"choice": object{"type": "string", "enum": []string{"yes", "no"}}}},
	})
	t.say("answer: " + answer.Content.Choice)
	return err
}
