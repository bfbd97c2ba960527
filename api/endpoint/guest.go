package endpoint

import (
	"reflect"
	"strings"

	"github.com/agentteam/agentteam/api"
)

// guestMark cannot be part of a folder's name.
const guestMark = "/guest/"

// GuestFolder names a guest's view of the folder that has this name and [Folder.ID]. Only
// a handler that knows of guests takes it for a folder, so any other refuses the request.
func GuestFolder(name, id string) string { return name + guestMark + id }

// CutGuestFolder undoes [GuestFolder].
func CutGuestFolder(folder string) (name, id string, guest bool) {
	return strings.Cut(folder, guestMark)
}

// GuestAccess says, by their IDs, which endpoints a guest may call and with what grant.
// All others are for a machine's owner.
var GuestAccess = map[string]api.Access{
	WorkspaceList.ID:           api.AccessRead,
	WorkspaceRead.ID:           api.AccessRead,
	WorkspaceArchive.ID:        api.AccessRead,
	WorkspaceSearch.ID:         api.AccessRead,
	ReviewSummary.ID:           api.AccessRead,
	ReviewFiles.ID:             api.AccessRead,
	ReviewDiff.ID:              api.AccessRead,
	ListPoints.ID:              api.AccessRead,
	OutputTargetValidate.ID:    api.AccessWrite,
	WorkspaceApplySeedFiles.ID: api.AccessWrite,
	WorkspaceDelete.ID:         api.AccessWrite,
	TrashList.ID:               api.AccessWrite,
	TrashRestore.ID:            api.AccessWrite,
	SavePoint.ID:               api.AccessWrite,
	ReviewDiscard.ID:           api.AccessWrite,
	PreviewRestore.ID:          api.AccessWrite,
	Restore.ID:                 api.AccessWrite,
}

// FolderIn returns the field that names the folder, of a pointer to an input. It is nil
// for an input that is about none.
func FolderIn(input any) *string {
	if field := reflect.ValueOf(input).Elem().FieldByName("Folder"); field.Kind() == reflect.String {
		return field.Addr().Interface().(*string)
	}
	return nil
}
