package files

import (
	"net"
	"net/netip"
	"slices"
	"strconv"

	"chatgpt-web2api/internal/turn"
)

// WithURLs returns the files with their addresses on the running daemon.
func (s *Store) WithURLs(files []turn.File) []turn.File {
	host := s.options.Host
	if address, err := netip.ParseAddr(host); err == nil && address.IsUnspecified() {
		host = "127.0.0.1"
	}
	files = slices.Clone(files)
	for i, file := range files {
		if file.ID != "" {
			files[i].URL = "http://" + net.JoinHostPort(host, strconv.Itoa(s.options.Port)) + "/v1/files/" + file.ID + "/content"
		}
	}
	return files
}
