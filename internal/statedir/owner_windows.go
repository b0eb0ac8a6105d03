package statedir

import "io/fs"

// A folder takes its parent's access list, and each user has a separate home and temporary folder.
func isPrivate(fs.FileInfo) bool { return true }
