package folder

import (
	"fmt"
	"os"
	"syscall"
)

// identityOf needs the file's index, since Windows gives a new directory the time of
// creation of one that just had its name.
func identityOf(dir string) (string, error) {
	file, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var info syscall.ByHandleFileInformation
	err = syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &info)
	return fmt.Sprint(info.FileIndexHigh, info.FileIndexLow, info.CreationTime.Nanoseconds()), err
}
