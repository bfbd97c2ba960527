package endpoint

import "github.com/agentteam/agentteam/session/remote"

// The codes that the product's endpoints add to those of package remote.
const (
	// CodeNotFound is an unknown folder or path, or one that is never served.
	CodeNotFound remote.Code = "NOT_FOUND"
	// CodeInvalidPath is a path that is absolute, has "..", or cannot name a file.
	CodeInvalidPath remote.Code = "INVALID_PATH"
	// CodeOutsideFolder is a symbolic link that leads out of the folder.
	CodeOutsideFolder remote.Code = "OUTSIDE_FOLDER"
	// CodeNotAFile is a read of a directory, a FIFO, a socket or a device.
	CodeNotAFile remote.Code = "NOT_A_FILE"
	// CodeNotADirectory is a listing of anything but a directory.
	CodeNotADirectory remote.Code = "NOT_A_DIRECTORY"
	// CodePermissionDenied is a file that the daemon's user may not open.
	CodePermissionDenied remote.Code = "PERMISSION_DENIED"
	// CodeFolderUnavailable is a shared folder whose directory is gone.
	CodeFolderUnavailable remote.Code = "FOLDER_UNAVAILABLE"
	// CodeReadOnly is a change to a folder that is shared for reading.
	CodeReadOnly remote.Code = "READ_ONLY"
	// CodeExists is a change that would replace something, and was not told to.
	CodeExists remote.Code = "ALREADY_EXISTS"
	// CodeDiskFull is a change for which the machine has no room.
	CodeDiskFull remote.Code = "DISK_FULL"
)
