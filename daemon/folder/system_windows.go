package folder

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

var aliases = map[syscall.Errno][]error{
	syscall.ENOSPC:       {windows.ERROR_DISK_FULL, windows.ERROR_HANDLE_DISK_FULL},
	syscall.EDQUOT:       {windows.ERROR_DISK_QUOTA_EXCEEDED},
	syscall.EROFS:        {windows.ERROR_WRITE_PROTECT},
	syscall.EXDEV:        {windows.ERROR_NOT_SAME_DEVICE},
	syscall.ENOTDIR:      {windows.ERROR_DIRECTORY},
	syscall.EMFILE:       {windows.ERROR_TOO_MANY_OPEN_FILES},
	syscall.ETXTBSY:      {windows.ERROR_SHARING_VIOLATION, windows.ERROR_LOCK_VIOLATION},
	syscall.ENAMETOOLONG: {windows.ERROR_FILENAME_EXCED_RANGE, windows.ERROR_INVALID_NAME},
}

// isNameable also refuses a final dot or space, which Windows drops to open another file.
func isNameable(name string) bool {
	barred := func(r rune) bool { return r < ' ' || strings.ContainsRune(`<>"|?*`, r) }
	return !strings.ContainsFunc(name, barred) && strings.TrimRight(name, ". ") == name
}

// Identify makes an entry of a directory's listing fit for [os.SameFile]. On a volume
// without object IDs, such as exFAT, a listing does not say which file a name stands for.
func Identify(dir *os.Root, name string, _ fs.FileInfo) (fs.FileInfo, error) { return dir.Lstat(name) }
