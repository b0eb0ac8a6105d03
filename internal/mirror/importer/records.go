package importer

import (
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"

	"chatgpt-web2api/internal/mirror"
	"chatgpt-web2api/internal/plaintext"
)

// The files that describe an export.
const (
	userName     = "user.json"
	manifestName = "export_manifest.json"
	namesName    = "conversation_asset_file_names.json"
	libraryName  = "library_files.json"
)

func (e entry) decode(into any) error {
	if e.size > maxItemBytes {
		return errTooLarge
	}
	content, err := e.open()
	if err != nil {
		return err
	}
	defer content.Close()
	return json.NewDecoder(io.LimitReader(plaintext.NewReader(content), 2*maxItemBytes)).Decode(into)
}

// besideChats returns the files with the name that are in a folder with conversations. Elsewhere
// the name means something else, as in sites/export_manifest.json.
func (x *export) besideChats(name string) (found []entry) {
	for _, e := range x.others {
		if e.base() == name && slices.ContainsFunc(x.chats, func(chats entry) bool { return path.Dir(chats.name) == path.Dir(e.name) }) {
			found = append(found, e)
		}
	}
	return found
}

// accounts returns whose export this is. With an error, it still returns those that it could read.
func (x *export) accounts() (all []mirror.Account, err error) {
	for _, e := range x.besideChats(userName) {
		var user struct {
			ID    string `json:"id"`
			Email string `json:"email"`
		}
		if failure := e.decode(&user); failure != nil {
			err = badInput("%s cannot be read, so the export's account is unknown (%w); to import it anyway, add --other-account", e.name, failure)
			continue
		}
		account := mirror.Account{ID: user.ID, Email: user.Email}
		if len(all) > 0 && !all[0].MayBe(account) {
			err = badInput("%s holds exports of both %s and %s; import one of them, or add --other-account", x.name, all[0], account)
		}
		all = append(all, account)
	}
	return all, err
}

// missingShards lists the files of chats that the export lacks, by its manifest or by their numbers.
func (x *export) missingShards() (missing []string) {
	seen := map[string]bool{}
	for _, e := range x.chats {
		seen[e.base()] = true
	}
	for _, e := range x.besideChats(manifestName) {
		var manifest struct {
			Logical map[string]struct {
				Files []string `json:"files"`
			} `json:"logical_files"`
		}
		_ = e.decode(&manifest) // in a form that we do not know, it names nothing
		for _, name := range manifest.Logical["conversations.json"].Files {
			if name = path.Base(name); !seen[name] {
				missing, seen[name] = append(missing, name), true
			}
		}
	}
	for _, e := range x.chats {
		var n int
		if _, err := fmt.Sscanf(e.base(), "conversations-%d.json", &n); err != nil || n == 0 {
			continue
		}
		if name := fmt.Sprintf("conversations-%03d.json", n-1); !seen[name] {
			missing, seen[name] = append(missing, name), true
		}
	}
	return missing
}
