package write

import (
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

var (
	errGit        = remote.Errorf(endpoint.CodeInvalidPath, "Nothing in .git may be changed: git runs programs that are named there. Leave it out.")
	errMarker     = remote.Errorf(endpoint.CodeInvalidPath, "The name %s is reserved: it would hide its directory. Leave it out.", endpoint.PrivateMarker)
	errTop        = remote.Errorf(endpoint.CodeInvalidPath, "The path is the folder itself. Name something in it.")
	errTwice      = remote.Errorf(endpoint.CodeInvalidPath, "The name comes twice, or differs from another only in a way that the machine's disk ignores, such as letter case. Rename one of them.")
	errNotPlain   = remote.Errorf(endpoint.CodeInvalidPath, "Only files and directories can be uploaded, and no links or devices. Leave it out, or pack with \"tar --dereference --hard-dereference\".")
	errLink       = remote.Errorf(endpoint.CodeInvalidPath, "The path is or passes through a symbolic link, and no change follows one. Name the link's target instead.")
	errOtherDisk  = remote.Errorf(endpoint.CodeInvalidPath, "Another file system is mounted at or below the path. Change what is on it by itself.")
	errPrivate    = remote.Errorf(endpoint.CodePermissionDenied, "The path holds AgentTeam's own state, which cannot be changed or deleted through a folder. Name the things beside it instead.")
	errNotDir     = remote.Errorf(endpoint.CodeNotADirectory, "A file is where a directory would have to be. Delete it first, or choose another path.")
	errNotFile    = remote.Errorf(endpoint.CodeNotAFile, "A directory or a special file is where the file would go. Delete it first, or choose another path.")
	errSpecial    = remote.Errorf(endpoint.CodeNotAFile, "The path is a FIFO, a socket or a device, which a trash cannot keep. Remove it on the machine.")
	errRaced      = remote.Errorf(remote.CodeChanged, "Another program changed the path at the same moment, so nothing was done. Try again.")
	errTooBig     = remote.Errorf(remote.CodeTooLarge, "One upload may hold %d GiB. Send it in parts.", endpoint.MaxSeedBytes>>30)
	errTooMany    = remote.Errorf(remote.CodeTooLarge, "One upload may hold %d files, as many directories, and %d MiB of names. Send it in parts.", endpoint.MaxSeedFiles, maxNameBytes>>20)
	errBadArchive = remote.Errorf(remote.CodeBadRequest, "The body is not one whole, uncompressed tar archive, so nothing was written. Send it again.")
	errTrashFull  = remote.Errorf(endpoint.CodeDiskFull, "The disk that holds the trash is full, so nothing was changed. Empty the trash, or free some space in the home of the daemon.")
	errNoItem     = remote.Errorf(endpoint.CodeNotFound, "The folder's trash has no such item: it was restored, or has expired. List the trash to see what is there.")
	errHalfUndone = remote.Errorf(remote.CodeOutcomeUnknown, "The change failed, and not all of it could be taken back. Look at the folder and its trash; the daemon's log says more.")
)

// errExists names the first few of the paths.
func errExists(paths ...string) error {
	const shown = 3
	var quoted []string
	for _, path := range paths[:min(len(paths), shown)] {
		quoted = append(quoted, fmt.Sprintf("%.300q", path))
	}
	names := strings.Join(quoted, ", ")
	if len(paths) > shown {
		names += fmt.Sprintf(" and %d more", len(paths)-shown)
	}
	return remote.Errorf(endpoint.CodeExists, "The folder already has %s, so nothing was changed. With --force (in the API, overwrite=1) what is there goes to the trash.", names)
}
