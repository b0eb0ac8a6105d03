// Command winparent runs a program the way an MCP client does, in a job object that ends when winparent exits.
//
//	winparent LIMITS PROGRAM ARGUMENTS...
//
// LIMITS is the job's limit flags as a number, or 0 for no job.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"unsafe"

	"golang.org/x/sys/windows"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "winparent:", err)
		os.Exit(1)
	}
}

func run() error {
	flags, err := strconv.ParseUint(os.Args[1], 0, 32)
	if err == nil && flags != 0 {
		err = joinNewJob(uint32(flags))
	}
	if err != nil {
		return err
	}
	child := exec.Command(os.Args[2], os.Args[3:]...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	return child.Run()
}

func joinNewJob(flags uint32) error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	return windows.AssignProcessToJobObject(job, windows.CurrentProcess())
}
