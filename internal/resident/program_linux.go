package resident

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapProgram leaves the program's pages to the system's file cache, from which
// those in use come back. A mapping with changes of its own, such as relocations,
// would lose them, and so is left alone.
func unmapProgram() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	mappings, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		return err
	}
	var header string
	unchanged := 0
	for line := range strings.Lines(string(mappings)) {
		fields := strings.Fields(line)
		switch {
		case len(fields) < 2:
		case !strings.HasSuffix(fields[0], ":"):
			header, unchanged = line, 0
		case (fields[0] == "Anonymous:" || fields[0] == "Swap:") && fields[1] == "0":
			if unchanged++; unchanged == 2 && strings.HasSuffix(header, " "+program+"\n") {
				if err := unmapIfReadOnly(header); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func unmapIfReadOnly(header string) error {
	var start, end uintptr
	var permissions string
	if _, err := fmt.Sscanf(header, "%x-%x %s", &start, &end, &permissions); err != nil || strings.Contains(permissions, "w") {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED); errno != 0 {
		return os.NewSyscallError("madvise", errno)
	}
	return nil
}
