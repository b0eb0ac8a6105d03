// Package skill embeds the agent skill, so that the binary alone can install it.
package skill

import "embed"

// Name is the skill's name, and that of its folder.
const Name = "chatgpt-web"

// Text is SKILL.md.
//
//go:embed SKILL.md
var Text []byte

// Files is the skill's whole folder: SKILL.md, and the references that an agent reads only when it needs them.
//
//go:embed SKILL.md references
var Files embed.FS
