package recovery

import (
	"testing"

	"golang.org/x/sys/windows"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/internal/git/gittest"
)

func TestAFileThatAProgramKeepsToItselfIsLeftOutAndLeftAlone(t *testing.T) {
	d := gittest.New(t)
	d.Write("notes", "first", "database", "rows")
	const noSharing = 0
	held, err := windows.CreateFile(windows.StringToUTF16Ptr(d.Join("database")), windows.GENERIC_READ|windows.GENERIC_WRITE, noSharing, nil, windows.OPEN_EXISTING, 0, 0)
	d.Must(err)
	store, err := NewKeeper(t.TempDir()).Open(t.Context(), folder.New(folder.Share{Dir: d.Path, Writable: true}))
	d.Must(err)
	point, err := store.Save(t.Context(), "")
	d.Must(windows.CloseHandle(held))
	if err != nil || point.Files != 1 || point.Skipped != 1 {
		t.Fatalf("got %+v, %v; want one file saved and one skipped", point.Point, err)
	}

	d.Write("notes", "second")
	_, err = store.Restore(t.Context(), endpoint.RestoreInput{Point: point.ID}, false)
	if notes, database := d.Read("notes"), d.Read("database"); err != nil || notes != "first" || database != "rows" {
		t.Errorf("the restore left %q and %q, %v", notes, database, err)
	}
}
