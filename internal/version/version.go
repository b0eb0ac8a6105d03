// Package version holds the product's version.
package version

// Number is the version of this build. scripts/release sets it with the linker's -X flag.
var Number = "0.1.0"
