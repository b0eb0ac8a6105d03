package bundle

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	secretNames = []string{
		".env", ".env.*", ".env-*", "*.env", ".envrc", ".dev.vars", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_*_sk",
		"*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.ppk", "*.kdbx", "*.tfstate", "*.tfstate.backup", "*.tfvars",
		".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials",
		"credentials", "credentials.json", "client_secret*.json", "secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml",
	}
	secretFolders   = []string{".ssh", ".gnupg", ".aws", ".kube"}
	exampleSuffixes = []string{".example", ".sample", ".template", ".dist"}

	// privateKey needs the key's body too, because source code may mention the header.
	privateKey = regexp.MustCompile(`PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]|["'+,]|[\w-]+: [^\n]*\n)*[A-Za-z0-9+/]{32}`)
)

func hasSecretName(name string) bool {
	name = strings.ToLower(name)
	return !slices.Contains(exampleSuffixes, path.Ext(name)) && slices.ContainsFunc(secretNames, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // the patterns are valid
		return matches
	})
}

func holdsPrivateKey(text string) bool { return privateKey.MatchString(text) }
