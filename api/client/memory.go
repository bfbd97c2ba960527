package client

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/agentteam/agentteam/api"
)

// CreateMemory makes an empty Memory, which is the caller's alone.
func (c *Client) CreateMemory(ctx context.Context, memory api.NewMemory) (api.Memory, error) {
	return submit[api.Memory](ctx, c, http.MethodPost, c.inWorkspace("memories"), memory)
}

// Memories lists those that the caller may read.
func (c *Client) Memories(ctx context.Context) ([]api.Memory, error) {
	list, err := get[api.Memories](ctx, c, c.inWorkspace("memories"))
	return list.Memories, err
}

// Memory finds a Memory.
func (c *Client) Memory(ctx context.Context, memory string) (api.Memory, error) {
	return get[api.Memory](ctx, c, c.inWorkspace("memories", memory))
}

// DeleteMemory deletes a Memory with its history. Unless force is set, it must have no notes.
func (c *Client) DeleteMemory(ctx context.Context, memory string, force bool) (api.Memory, error) {
	return act[api.Memory](ctx, c, http.MethodDelete, c.inWorkspace("memories", memory)+"?force="+strconv.FormatBool(force))
}

// BindMemory gives one of the caller's agents a clone, or changes its access.
func (c *Client) BindMemory(ctx context.Context, memory, agent string, access api.MemoryAccess) (api.Memory, error) {
	return submit[api.Memory](ctx, c, http.MethodPut, c.inWorkspace("memories", memory, "bindings", agent), api.MemoryAccessChange{Access: access})
}

// UnbindMemory takes a Memory from an agent.
func (c *Client) UnbindMemory(ctx context.Context, memory, agent string) (api.Memory, error) {
	return act[api.Memory](ctx, c, http.MethodDelete, c.inWorkspace("memories", memory, "bindings", agent))
}

// OpenMemory gives access to a member, or to [api.Everyone].
func (c *Client) OpenMemory(ctx context.Context, memory, member string, access api.MemoryAccess) (api.Memory, error) {
	return submit[api.Memory](ctx, c, http.MethodPut, c.inWorkspace("memories", memory, "grants", member), api.MemoryAccessChange{Access: access})
}

// CloseMemory takes back what [Client.OpenMemory] gave, and the bindings that rested on it.
func (c *Client) CloseMemory(ctx context.Context, memory, member string) (api.Memory, error) {
	return act[api.Memory](ctx, c, http.MethodDelete, c.inWorkspace("memories", memory, "grants", member))
}

// Notes gives a page of a Memory's notes. The cursor of the first is empty.
func (c *Client) Notes(ctx context.Context, memory, cursor string) (api.Notes, error) {
	return get[api.Notes](ctx, c, c.inWorkspace("memories", memory, "notes")+queryOf("cursor", cursor))
}

// OpenNote starts reading a note.
func (c *Client) OpenNote(ctx context.Context, memory, path string) (*File, error) {
	return c.open(ctx, c.note(memory, path))
}

// PutNote adds or replaces a note.
func (c *Client) PutNote(ctx context.Context, memory, path string, content []byte) (api.Note, error) {
	return decode[api.Note](c.send(ctx, http.MethodPut, c.note(memory, path), bytes.NewReader(content), [2]string{"Content-Type", "application/octet-stream"})) //nolint:bodyclose // decode closes it
}

// DeleteNote deletes a note, which stays in the Memory's history.
func (c *Client) DeleteNote(ctx context.Context, memory, path string) (api.Note, error) {
	return act[api.Note](ctx, c, http.MethodDelete, c.note(memory, path))
}

// SearchMemory finds the best passages for some words. The limit may be zero.
func (c *Client) SearchMemory(ctx context.Context, memory, query string, limit int) (api.NoteHits, error) {
	return get[api.NoteHits](ctx, c, c.inWorkspace("memories", memory, "search")+queryOf("q", query, "limit", number(limit)))
}

// MemoryGit makes one exchange with git-upload-pack or git-receive-pack. The caller closes the answer.
func (c *Client) MemoryGit(ctx context.Context, memory, service string, request io.Reader) (io.ReadCloser, error) {
	resp, err := c.send(ctx, http.MethodPost, c.inWorkspace("memories", memory, "git", service), request, [2]string{"Content-Type", "application/x-" + service + "-request"})
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}

func (c *Client) note(memory, path string) string {
	return c.inWorkspace("memories", memory, "notes") + "/" + api.Href(path)
}

// GitURL is what git clones a Memory from.
func (c *Client) GitURL(memory api.Memory) string { return c.base + memory.GitPath }

// MemoryRefs gives what git reads before an exchange with a service. The caller closes it.
func (c *Client) MemoryRefs(ctx context.Context, memory, service string) (io.ReadCloser, error) {
	resp, err := c.send(ctx, http.MethodGet, c.inWorkspace("memories", memory, "git", "info", "refs")+queryOf("service", service), nil)
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}
