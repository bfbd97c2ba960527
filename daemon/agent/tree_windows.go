package agent

import (
	"errors"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// hold is the tree's job. Windows ends all in it when its handle closes, as it does
// when the daemon dies, so there is neither a guard nor anything to sweep.
type hold struct{ job windows.Handle }

type guard struct{}

func sweep(string, int) {}

func identity(home string) string { return home }

var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

// launch starts the program suspended, so that it is in the job before it can fork.
func (t *tree) launch(*forest) (err error) {
	if t.hold.job, err = windows.CreateJobObject(nil, nil); err != nil {
		return err
	}
	t.cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
	if err = throughInterpreter(t.cmd); err == nil {
		err = t.cmd.Start()
	}
	if err == nil {
		if err = t.enterJob(); err != nil {
			err = errors.Join(err, t.cmd.Process.Kill(), t.cmd.Wait())
		}
	}
	if err != nil {
		t.clear()
	}
	return err
}

func (t *tree) enterJob() error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(t.hold.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, uint32(t.cmd.Process.Pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(t.hold.job, process); err != nil {
		return err
	}
	if status, _, _ := resumeProcess.Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// terminate has no signal to send. The end of its input is what asks a runtime to end.
func (*tree) terminate() {}

func (t *tree) clear() { _ = windows.CloseHandle(t.hold.job) }
