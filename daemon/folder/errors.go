package folder

import (
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"syscall"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

var (
	errNotFound    = remote.Errorf(endpoint.CodeNotFound, "The folder has no such file or directory. List the directory above it to see what is there.")
	errUnshared    = remote.Errorf(endpoint.CodeNotFound, "The folder is no longer shared.")
	errUnavailable = remote.Errorf(endpoint.CodeFolderUnavailable, "The folder's directory is missing or cannot be served. Run `agentteam status` on the machine.")
	errAbsolute    = remote.Errorf(endpoint.CodeInvalidPath, "The path is absolute. Give it from the top of the folder.")
	errDotDot      = remote.Errorf(endpoint.CodeInvalidPath, `The path contains "..". Give it from the top of the folder.`)
	errBadName     = remote.Errorf(endpoint.CodeInvalidPath, "The path contains a name that no file on this machine can have.")
	errTooLong     = remote.Errorf(endpoint.CodeInvalidPath, "The path is over %d bytes, or a name in it is too long for the machine.", maxPathBytes)
	errLoop        = remote.Errorf(endpoint.CodeInvalidPath, "The path leads through more than %d symbolic links, probably in a loop.", maxSymlinks)
	errOutside     = remote.Errorf(endpoint.CodeOutsideFolder, "The path follows a symbolic link out of the folder. To read its target, share that too.")
	errIsDirectory = remote.Errorf(endpoint.CodeNotAFile, "The path is a directory. List it instead.")
	errSpecial     = remote.Errorf(endpoint.CodeNotAFile, "The path is a FIFO, a socket or a device. Only regular files can be read.")
	errNotListable = remote.Errorf(endpoint.CodeNotADirectory, "The path is not a directory. If it is a file, read it instead.")
	errPermission  = remote.Errorf(endpoint.CodePermissionDenied, "The user who runs the daemon may not open this path. Change its permissions on the machine.")
	errPrivacy     = remote.Errorf(endpoint.CodePermissionDenied, "macOS keeps the daemon from this path. On the machine, allow it in System Settings, under Privacy & Security, or unlock the file in Finder.")
	errInUse       = remote.Errorf(endpoint.CodePermissionDenied, "A program on the machine has the file open and keeps others out. Close it there, and try again.")
	errChanged     = remote.Errorf(remote.CodeChanged, "The file changed or vanished while it was being read. Read it again.")
	errBadCursor   = remote.Errorf(remote.CodeBadRequest, "The cursor is not one that a listing gave. Start again without it.")
	errNoHandles   = remote.Errorf(remote.CodeMachineBusy, "The machine has too many files open. Try again.")
	errDiskFull    = remote.Errorf(endpoint.CodeDiskFull, "The machine's disk is full. Free some space on it, and try again.")
	errDiskLocked  = remote.Errorf(endpoint.CodeReadOnly, "The disk that holds the path is mounted read-only on the machine.")
)

// Is reports whether err is errno, or what Windows gives in its place.
func Is(err error, errno syscall.Errno) bool {
	return errors.Is(err, errno) || slices.ContainsFunc(aliases[errno], func(alias error) bool { return errors.Is(err, alias) })
}

// Explain turns an error of the file system into one that a caller may see.
// What it does not know it returns as it is, and the executor keeps that, with
// the local path in its text, on the machine.
func Explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist), Is(err, syscall.ENOTDIR), Is(err, syscall.EILSEQ):
		return errNotFound
	case runtime.GOOS == "darwin" && errors.Is(err, syscall.EPERM): // A file's mode gives EACCES.
		return errPrivacy
	case errors.Is(err, fs.ErrPermission):
		return errPermission
	case Is(err, syscall.ETXTBSY):
		return errInUse
	case Is(err, syscall.ENAMETOOLONG):
		return errTooLong
	case Is(err, syscall.EMFILE), Is(err, syscall.ENFILE):
		return errNoHandles
	case Is(err, syscall.ENOSPC), Is(err, syscall.EDQUOT):
		return errDiskFull
	case Is(err, syscall.EROFS):
		return errDiskLocked
	}
	return err
}
