package detach

import (
	"os"
	"strconv"
	"syscall"
)

// groupOf lists the running members of the process group that head leads or led.
func groupOf(head int) (group []process, err error) {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, notAProcess := strconv.Atoi(entry.Name())
		if notAProcess != nil {
			continue
		}
		if id, gone := syscall.Getpgid(pid); gone != nil || id != head {
			continue
		}
		// A zombie shows no program. Nor may a sandboxed helper, which can open no file either.
		if program, hidden := os.Readlink("/proc/" + entry.Name() + "/exe"); hidden == nil {
			group = append(group, process{pid, program})
		}
	}
	return group, err
}
