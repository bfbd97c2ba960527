package write

import (
	"context"
	"path"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
)

// checkIncoming refuses a guest's change that would bring in what they may not write. It
// judges by the folder as it is now, under its lock: an upload can take long.
func (c *change) checkIncoming(ctx context.Context) error {
	if !c.folder.Guest() {
		return nil
	}
	now := c.folder.ForGuest(ctx)
	return folder.Walk(ctx, c.incoming.dirs[0], func(v *folder.Visit) error {
		if v.Err != nil {
			return v.Err
		}
		paths := v.Paths("")
		for i, info := range v.Entries {
			if info.IsDir() {
				paths[i] = path.Clean(paths[i]) + "/"
			}
		}
		return now.CheckChange(paths...)
	})
}

// itemFor reads an item of a folder's trash. Guests have only what guests put there: the
// rules that hid the rest may have been deleted since.
func itemFor(f *folder.Folder, bin, id string) (endpoint.TrashItem, error) {
	item, err := readItem(bin, id)
	if err != nil || !f.Guest() {
		return item, err
	}
	if hidden, err := f.Hidden(item.Path); err != nil {
		return endpoint.TrashItem{}, err
	} else if !item.ByGuest || item.Directory != f.Identity() || hidden[item.Path] {
		return endpoint.TrashItem{}, errNoItem
	}
	return item, nil
}
