// Package resident keeps the daemon's resident memory to what it works with.
package resident

import "runtime/debug"

// Shed gives back what only starting needed: its garbage, and the pages of the
// program that every library's set-up has touched once.
func Shed() error {
	debug.FreeOSMemory()
	return unmapProgram()
}
