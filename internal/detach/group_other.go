//go:build !linux && !darwin && !windows

package detach

// groupOf cannot list processes here, so every family is empty.
func groupOf(int) ([]process, error) { return nil, nil }
