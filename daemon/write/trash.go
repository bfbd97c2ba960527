package write

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/session/remote"
)

// An item is a directory that holds a description, and plain files under the paths
// that they had, so its owner can also fetch them without us.
const (
	itemFile = "description"
	filesDir = "files"
	// pageItems fits a frame even if every path is as long as a path may be.
	pageItems = 200
)

// An ID is the time in milliseconds, in base 36, and then some random letters.
const randomLetters = 5

var idPattern = regexp.MustCompile(`^[0-9a-z]{13,14}$`)

func newID() string {
	return strconv.FormatInt(time.Now().UnixMilli(), 36) + strings.ToLower(rand.Text()[:randomLetters])
}

func timeOf(id string) time.Time {
	millis, _ := strconv.ParseInt(id[:max(0, len(id)-randomLetters)], 36, 64)
	return time.UnixMilli(millis)
}

func expired(id string) bool { return time.Since(timeOf(id)) > endpoint.TrashLifetime }

// bin is the trash of one directory, under whatever name that is shared.
func (s *Store) bin(dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return filepath.Join(s.trash, hex.EncodeToString(sum[:12]))
}

func (s *Store) binOf(f *folder.Folder) (string, error) {
	top, err := f.Resolve("")
	if err != nil {
		return "", err
	}
	top.Close()
	dir, err := filepath.EvalSymlinks(f.Dir)
	return s.bin(dir), err
}

// keep makes a trash item, inside the change's record, of what the steps took out.
func (c *change) keep(ctx context.Context, steps []step) (*endpoint.TrashItem, error) {
	when := timeOf(c.id)
	item := &endpoint.TrashItem{ID: c.id, Trashed: when.UnixMilli(), Expires: when.Add(endpoint.TrashLifetime).UnixMilli()}
	var common []string
	found := false
	for _, s := range steps {
		if !s.Out {
			continue
		}
		if names := s.names(); found {
			common = common[:sharedDepth(common, names)]
		} else {
			common, found = names, true
		}
		item.Replaced, item.Files, item.Bytes = s.In, item.Files+s.Files, item.Bytes+s.Bytes
	}
	item.Path = join(common)
	if c.folder != nil && c.folder.Guest() {
		item.ByGuest, item.Directory = true, c.folder.Identity()
	}

	// An attempt that is now being taken back may have come this far.
	earlier := c.record(itemDir, itemFile)
	if c.Annex != "" {
		earlier = c.record(itemDir)
	}
	if err := removeAll(earlier); err != nil || !found {
		return nil, err
	}
	if c.Annex != "" {
		if err := c.store.copyTree(ctx, c.work(itemDir, filesDir), c.record(itemDir, filesDir)); err != nil {
			if remote.CodeOf(folder.Explain(err)) == endpoint.CodeDiskFull {
				return nil, errTrashFull
			}
			return nil, err
		}
	}
	return item, save(c.record(itemDir, itemFile), item)
}

// List returns a page of a folder's trash, newest first.
func (s *Store) List(f *folder.Folder, cursor string) (page endpoint.TrashListOutput, err error) {
	bin, err := s.binOf(f)
	if err != nil {
		return page, err
	}
	entries, err := os.ReadDir(bin)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return page, err
	}
	for _, entry := range slices.Backward(entries) {
		if cursor != "" && entry.Name() >= cursor {
			continue
		}
		if len(page.Items) == pageItems {
			page.Next = page.Items[pageItems-1].ID
			break
		}
		if item, err := itemFor(f, bin, entry.Name()); err == nil {
			page.Items = append(page.Items, item)
		} else if !errors.Is(err, errNoItem) {
			s.logger.Warn("an item of the trash cannot be read", "item", filepath.Join(bin, entry.Name()), "error", err)
		}
	}
	return page, nil
}

func readItem(bin, id string) (item endpoint.TrashItem, err error) {
	if !idPattern.MatchString(id) || expired(id) {
		return item, errNoItem
	}
	if err = load(filepath.Join(bin, id, itemFile), &item); errors.Is(err, fs.ErrNotExist) {
		return item, errNoItem
	}
	return item, err
}

// withItem runs do on an item, under its folder's lock.
func (s *Store) withItem(ctx context.Context, f *folder.Folder, id string, do func(item endpoint.TrashItem, dir string) error) error {
	unlock, err := f.LockToChange(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	bin, err := s.binOf(f)
	if err != nil {
		return err
	}
	item, err := itemFor(f, bin, strings.ToLower(id))
	if err != nil {
		return err
	}
	return do(item, filepath.Join(bin, item.ID))
}

// Restore moves all of an item back to where it was, or none of it.
func (s *Store) Restore(ctx context.Context, f *folder.Folder, id string, overwrite bool) (done endpoint.Change, err error) {
	err = s.withItem(ctx, f, id, func(item endpoint.TrashItem, dir string) error {
		names := strings.FieldsFunc(item.Path, isSlash)
		if !item.Replaced || item.Files == 1 { // Then the path is the thing itself.
			names = parentOf(names)
		}
		c, err := s.begin(f, names, purpose{restores: item.ID})
		if err != nil {
			return err
		}
		defer c.end()
		if c.Annex != "" {
			if err := s.copyTree(ctx, filepath.Join(dir, filesDir), c.source()); err != nil {
				return err
			}
		}
		if err := c.planMerge(ctx, overwrite); err != nil {
			return err
		}
		done.Files, done.Bytes = item.Files, item.Bytes
		done.Trashed, err = c.apply(ctx)
		return err
	})
	return done, err
}

// Purge removes an item for good.
func (s *Store) Purge(ctx context.Context, f *folder.Folder, id string) (purged endpoint.TrashItem, err error) {
	err = s.withItem(ctx, f, id, func(item endpoint.TrashItem, dir string) error {
		purged = item
		return removeItem(dir)
	})
	return purged, err
}

// removeItem starts with the description, so no part of an item is ever listed.
func removeItem(dir string) error {
	if err := removeAll(filepath.Join(dir, itemFile)); err != nil {
		return err
	}
	return removeAll(dir)
}

// expire also clears the trash of folders that are no longer shared, and what a
// killed daemon left of an item that it was removing.
func (s *Store) expire(ctx context.Context) {
	items, _ := fs.Glob(os.DirFS(s.trash), "*/*")
	for _, item := range items {
		bin, id := filepath.Split(filepath.Join(s.trash, item))
		if _, err := readItem(bin, id); ctx.Err() == nil && idPattern.MatchString(id) && errors.Is(err, errNoItem) {
			if err := removeItem(filepath.Join(bin, id)); err != nil {
				s.logger.Warn("old trash cannot be removed", "error", err)
			}
		}
	}
}
