package detach

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/windows"
)

// groupOf lists head and its children, which keep its id as their parent's after it has ended.
func groupOf(head int) (group []process, err error) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = windows.CloseHandle(snapshot) }() // it was only read
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		if pid := int(entry.ProcessID); (pid == head || int(entry.ParentProcessID) == head) && Running(pid) {
			group = append(group, process{pid, windows.UTF16ToString(entry.ExeFile[:])})
		}
	}
	if errors.Is(err, windows.ERROR_NO_MORE_FILES) {
		return group, nil
	}
	return nil, err
}
