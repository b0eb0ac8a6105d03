// Package skill embeds the agent skill, so that the binary alone can install it.
package skill

import _ "embed"

// Name is the skill's name, and that of its folder.
const Name = "chatgpt-web"

// Text is SKILL.md.
//
//go:embed SKILL.md
var Text []byte
