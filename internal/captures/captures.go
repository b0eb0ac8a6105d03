// Package captures finds recordings of the site and of API clients, for tests.
// They are other people's work, so they are not in this repository.
package captures

import (
	"os"
	"path/filepath"
	"testing"
)

const variable = "W2A_TEST_CAPTURES"

// Glob returns the paths that match a pattern, such as "stream/*.sse", in the folder that W2A_TEST_CAPTURES names.
// It skips the test if the variable is not set, and fails the test if nothing matches.
func Glob(t testing.TB, pattern string) []string {
	t.Helper()
	dir := os.Getenv(variable)
	if dir == "" {
		t.Skipf("set %s to the absolute path of the recordings to run this test", variable)
	}
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("%s is %s, which has no %s (error: %v)", variable, dir, pattern, err)
	}
	return paths
}

// Path is Glob for one file or folder.
func Path(t testing.TB, name string) string {
	t.Helper()
	return Glob(t, name)[0]
}
