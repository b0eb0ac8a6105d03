package files

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"chatgpt-web2api/internal/atomicfile"
	"chatgpt-web2api/internal/turn"
)

const (
	linkKeyName  = "link-key"
	linkKeyBytes = 32
	tokenBytes   = 16
)

// The name at the end is only for programs that save a download under its address.
var linkPattern = regexp.MustCompile(`^/v1/files/([^/]+)/links/([^/]+)/[^/]+$`)

// LoadLinkKey returns the secret that signs links. If the state folder has none, or a damaged one, it makes one.
func LoadLinkKey(stateDir string) ([]byte, error) {
	path := filepath.Join(stateDir, linkKeyName)
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(key) != linkKeyBytes {
		key = make([]byte, linkKeyBytes)
		_, _ = rand.Read(key) // it never fails
		err = atomicfile.Write(path, key, time.Time{})
	}
	if err != nil {
		return nil, fmt.Errorf("the key for links to files: %w", err)
	}
	return key, nil
}

// token proves that the daemon gave out a link. An id alone would not: anyone can compute it from the content.
func (s *Store) token(id string) string {
	mac := hmac.New(sha256.New, s.options.LinkKey)
	mac.Write([]byte(id))
	return hex.EncodeToString(mac.Sum(nil)[:tokenBytes])
}

// LinkPath returns the path of a file's link.
func (s *Store) LinkPath(file turn.File) string {
	return "/v1/files/" + file.ID + "/links/" + s.token(file.ID) + "/" + url.PathEscape(file.Name)
}

// IsLink reports whether a request's path is a link that this daemon made. The file may be gone.
func (s *Store) IsLink(path string) bool {
	match := linkPattern.FindStringSubmatch(path)
	return match != nil && hmac.Equal([]byte(match[2]), []byte(s.token(match[1])))
}

// WithURLs returns the files with their links on the running daemon.
func (s *Store) WithURLs(files []turn.File) []turn.File {
	host := s.options.Host
	if address, err := netip.ParseAddr(host); err == nil && address.IsUnspecified() {
		host = "127.0.0.1"
	}
	files = slices.Clone(files)
	for i, file := range files {
		if file.ID != "" {
			files[i].URL = "http://" + net.JoinHostPort(host, strconv.Itoa(s.options.Port)) + s.LinkPath(file)
		}
	}
	return files
}
