package chatgpt

import (
	"regexp"
	"strings"
)

var (
	uuidPattern    = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)
	projectPattern = regexp.MustCompile(`^g-p-[0-9a-fA-F]{32}$`)
	gptPattern     = regexp.MustCompile(`^g-[0-9A-Za-z]{2,64}$`)
)

// IsUUID reports whether s is a UUID and nothing more. The page's temporary ids are not.
func IsUUID(s string) bool { return uuidPattern.MatchString(s) }

// IsProjectID reports whether s is a project's id, without the name that follows it in a URL.
func IsProjectID(s string) bool { return projectPattern.MatchString(s) }

// IsGPTID reports whether s is a custom GPT's id. A project's id is not.
func IsGPTID(s string) bool { return gptPattern.MatchString(s) }

func sameID(a, b string) bool { return a != "" && strings.EqualFold(a, b) }
