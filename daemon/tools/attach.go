package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/folder"
)

// attach uploads files for a message. It opens them all first, so that a bad path
// leaves nothing on the server.
func (c *Call) attach(ctx context.Context, conversation string, paths []string) (ids []string, err error) {
	var files []folder.Content
	defer func() {
		for _, file := range files {
			file.Body.Close()
		}
	}()
	for _, path := range paths {
		file, err := c.open(ctx, path)
		if err == nil {
			if files = append(files, file); file.Size > api.MaxAttachment {
				err = fmt.Errorf("an attachment may have %d GiB", api.MaxAttachment>>30)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("nothing was sent, because of %.200q: %w", path, err)
		}
	}
	for i, file := range files {
		attachment, err := c.Server.Attach(ctx, conversation, filepath.Base(paths[i]), file.Body)
		if err != nil {
			return nil, fmt.Errorf("nothing was sent, because the upload of %.200q failed: %w", paths[i], err)
		}
		ids = append(ids, attachment.ID)
	}
	return ids, nil
}

// open only works out a path's spelling from the top of the folder. It is the folder
// that keeps links from leading out, and our own state from being read.
func (c *Call) open(ctx context.Context, path string) (folder.Content, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(cmp.Or(c.dir, c.Folder.Dir), path)
	}
	// A process may know its directory only with the links above it resolved.
	resolved, _ := filepath.EvalSymlinks(c.Folder.Dir)
	for _, top := range []string{c.Folder.Dir, resolved} {
		if inside, err := filepath.Rel(top, path); err == nil && filepath.IsLocal(inside) {
			return c.Folder.Read(ctx, filepath.ToSlash(inside))
		}
	}
	return folder.Content{}, errors.New("only files inside your folder can be attached")
}
