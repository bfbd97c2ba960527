package folder

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"io/fs"
	"os"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

// A page stays well inside one frame of the link, even if all names are long.
const (
	pageBytes     = 768 << 10
	entryOverhead = 40
)

// List returns up to limit entries of a directory, in the byte order of their
// names. The cursor is the last name given, so it outlives a restart, and a name
// that exists throughout a listing appears exactly once.
func (f *Folder) List(ctx context.Context, path, cursor string, limit int) (endpoint.ListOutput, error) {
	if limit < 0 || limit > endpoint.MaxPageSize {
		return endpoint.ListOutput{}, remote.Errorf(remote.CodeBadRequest, "A page holds from 1 to %d entries.", endpoint.MaxPageSize)
	}
	after, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil {
		return endpoint.ListOutput{}, errBadCursor
	}
	place, err := f.Resolve(path)
	if err != nil {
		return endpoint.ListOutput{}, err
	}
	defer place.Close()
	if !place.Info.IsDir() {
		return endpoint.ListOutput{}, errNotListable
	}
	page, err := f.page(ctx, place.directory, string(after), cmp.Or(limit, endpoint.DefaultPageSize))
	return page, Explain(err)
}

func (f *Folder) page(ctx context.Context, dir *directory, after string, limit int) (endpoint.ListOutput, error) {
	var page endpoint.ListOutput
	for room := pageBytes; ; {
		names, more, err := indexes.namesAfter(ctx, indexKey{f.served, dir.path}, dir, after)
		if err != nil {
			return endpoint.ListOutput{}, err
		}
		var hidden map[string]bool
		for i, name := range names {
			if f.Guest() && i%scanBatch == 0 {
				if hidden, err = f.hiddenNames(dir.path, names[i:min(i+scanBatch, len(names))]); err != nil {
					return endpoint.ListOutput{}, err
				}
			}
			entry, visible := describe(dir.root, name)
			if !visible || hidden[name] {
				continue
			}
			if room -= len(name) + entryOverhead; room < 0 || len(page.Entries) == limit {
				page.Next = base64.RawURLEncoding.EncodeToString([]byte(page.Entries[len(page.Entries)-1].Name))
				return page, nil
			}
			page.Entries = append(page.Entries, entry)
		}
		if !more {
			return page, nil
		}
		after = names[len(names)-1]
	}
}

// describe leaves out what is private or has vanished. An entry that cannot be
// examined, such as a dead mount, is listed without spoiling its page.
func describe(dir *os.Root, name string) (entry endpoint.Entry, visible bool) {
	entry = endpoint.Entry{Name: name, Kind: endpoint.KindOther}
	info, err := dir.Lstat(name)
	if err != nil {
		return entry, !errors.Is(err, fs.ErrNotExist)
	}
	entry.Modified = info.ModTime().UnixMilli()
	switch mode := info.Mode(); {
	case mode.IsRegular():
		entry.Kind, entry.Size = endpoint.KindFile, info.Size()
	case mode&fs.ModeSymlink != 0:
		entry.Kind = endpoint.KindSymlink
	case mode.IsDir():
		entry.Kind = endpoint.KindDirectory
		return entry, !errors.Is(refusePrivate(dir, name), errNotFound)
	}
	return entry, true
}
