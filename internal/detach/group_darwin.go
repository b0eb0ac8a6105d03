package detach

import "golang.org/x/sys/unix"

const zombie = 5 // SZOMB in sys/proc.h

// groupOf lists the running members of the process group that head leads or led.
func groupOf(head int) (group []process, err error) {
	members, err := unix.SysctlKinfoProcSlice("kern.proc.pgrp", head)
	for _, member := range members {
		if member.Proc.P_stat != zombie {
			group = append(group, process{int(member.Proc.P_pid), unix.ByteSliceToString(member.Proc.P_comm[:])})
		}
	}
	return group, err
}
