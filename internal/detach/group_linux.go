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
		// A zombie has no exe link. A sandboxed helper may hide its link, but it cannot open files, so it can be left out.
		if program, hidden := os.Readlink("/proc/" + entry.Name() + "/exe"); hidden == nil {
			group = append(group, process{pid, program})
		}
	}
	return group, err
}
