//go:build !linux

package resident

func unmapProgram() error { return nil }
