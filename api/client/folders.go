package client

import (
	"context"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"net/url"
	"path"
	"strconv"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
)

// Location is a file or directory on a machine.
type Location struct {
	Machine, Folder string
	// Path is slash-separated, within the folder, and not encoded. Empty is the folder itself.
	Path string
}

// File is an open read. If the bytes are cut short, Read fails instead of ending.
type File struct {
	io.ReadCloser
	Size int64
	// Mode is the permission bits, which only a download or an archive has.
	Mode fs.FileMode
}

// Machines lists the caller's machines.
func (c *Client) Machines(ctx context.Context) ([]api.Machine, error) {
	list, err := get[api.Machines](ctx, c, c.machines())
	return list.Machines, err
}

// Folders lists what a machine serves.
func (c *Client) Folders(ctx context.Context, machine string) ([]api.Folder, error) {
	list, err := get[api.Folders](ctx, c, c.folders(machine))
	return list.Folders, err
}

// Entries yields a directory's entries, fetching pages as they are needed. An error is the last item.
func (c *Client) Entries(ctx context.Context, dir Location) iter.Seq2[api.Entry, error] {
	return func(yield func(api.Entry, error) bool) {
		for query := ""; ; {
			page, err := get[api.Tree](ctx, c, c.inFolder("tree", dir)+query)
			if err != nil {
				yield(api.Entry{}, err)
				return
			}
			for _, entry := range page.Entries {
				if !yield(entry, nil) {
					return
				}
			}
			if page.Next == "" {
				return
			}
			// The first page is small so that it shows at once; each further one costs a round trip.
			query = "?limit=" + strconv.Itoa(endpoint.MaxPageSize) + "&cursor=" + url.QueryEscape(page.Next)
		}
	}
}

// List is [Client.Entries], but for what is no directory it yields that one entry.
func (c *Client) List(ctx context.Context, at Location) iter.Seq2[api.Entry, error] {
	return func(yield func(api.Entry, error) bool) {
		for entry, err := range c.Entries(ctx, at) {
			if hasCode(err, endpoint.CodeNotADirectory) {
				entry, err = c.findInParent(ctx, at, err)
			}
			if !yield(entry, err) {
				return
			}
		}
	}
}

func (c *Client) findInParent(ctx context.Context, at Location, otherwise error) (api.Entry, error) {
	var name string
	at.Path, name = path.Split(at.Path)
	for entry, err := range c.Entries(ctx, at) {
		if found, _ := url.PathUnescape(path.Base(entry.Href)); err != nil || found == name {
			return entry, err
		}
	}
	return api.Entry{}, otherwise
}

// Open starts reading a file. A download gets a link of its own where it can,
// which is worth the dial for a large file.
func (c *Client) Open(ctx context.Context, file Location, download bool) (*File, error) {
	route := c.inFolder("files", file)
	if download {
		route += "?download=1"
	}
	return c.open(ctx, route)
}

func (c *Client) open(ctx context.Context, route string) (*File, error) {
	resp, err := c.send(ctx, http.MethodGet, route, nil)
	if err != nil {
		return nil, err
	}
	size, err := strconv.ParseInt(resp.Header.Get(api.SizeHeader), 10, 64)
	if err != nil {
		// Without this, a captive portal's page would pass for the file.
		_ = resp.Body.Close()
		return nil, foreign(resp)
	}
	mode, _ := strconv.ParseUint(resp.Header.Get(api.ModeHeader), 8, 9)
	return &File{ReadCloser: resp.Body, Size: size, Mode: fs.FileMode(mode)}, nil
}

func get[T any](ctx context.Context, c *Client, route string) (T, error) {
	return decode[T](c.send(ctx, http.MethodGet, route, nil)) //nolint:bodyclose // decode closes it
}

func (c *Client) machines() string {
	return "/workspaces/" + url.PathEscape(c.Workspace) + "/machines"
}

func (c *Client) folders(machine string) string {
	return c.machines() + "/" + url.PathEscape(machine) + "/folders"
}

func (c *Client) inFolder(view string, at Location) string {
	return c.folders(at.Machine) + "/" + url.PathEscape(at.Folder) + "/" + view + "/" + api.Href(at.Path)
}
