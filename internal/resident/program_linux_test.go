package resident_test

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"chatgpt-web2api/internal/resident"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func isMapped(page []byte) bool {
	table := must(os.Open("/proc/self/pagemap"))
	defer table.Close()
	var entry uint64
	must(table.ReadAt(unsafe.Slice((*byte)(unsafe.Pointer(&entry)), 8), int64(uintptr(unsafe.Pointer(&page[0])))/int64(len(page))*8))
	return entry>>63 == 1
}

func TestOnlyUnchangedPagesOfTheProgramAreShed(t *testing.T) {
	program := must(os.Open(must(os.Executable())))
	defer program.Close()
	mapPage := func(protection int) []byte {
		return must(unix.Mmap(int(program.Fd()), 0, os.Getpagesize(), protection, unix.MAP_PRIVATE|unix.MAP_POPULATE))
	}
	clean, relocated := mapPage(unix.PROT_READ), mapPage(unix.PROT_READ|unix.PROT_WRITE)
	copy(relocated, "moved")
	if err := unix.Mprotect(relocated, unix.PROT_READ); err != nil || !isMapped(clean) {
		t.Fatalf("the pages were not set up: %v", err)
	}
	if err := resident.Shed(); err != nil {
		t.Fatal(err)
	}
	if isMapped(clean) {
		t.Error("an unchanged page is still mapped")
	}
	if string(clean[1:4]) != "ELF" || string(relocated[:5]) != "moved" {
		t.Errorf("the pages now begin with %q and %q", clean[:5], relocated[:5])
	}
}
