package page

import (
	"strings"

	"chatgpt-web2api/internal/chatgpt"
)

// Call is what one of the page's own requests is for.
type Call int

// The calls that matter to us.
const (
	OtherCall Call = iota
	SendCall
	ResumeCall
	// SteerCall adds a message to a turn that is still running.
	SteerCall
	// SignedOutSendCall is how the page sends when nobody is signed in.
	SignedOutSendCall
	// PrepareCall comes before a send. It can hold the prompt's start, and is not a send.
	PrepareCall
	// BackgroundCall is telemetry or a suggestion, which can hold the draft too.
	BackgroundCall
	ConversationCall
	// WatchCall is our own script's request to WatchPath.
	WatchCall
)

// WatchPath is the request that tells our scripts when the daemon has gone. See daemon.js.
const WatchPath = "/chatgpt-web2api-watch"

// The site's script knows two bases for the same backend.
const (
	backendBase      = "/backend-api/"
	otherBackendBase = "/backend-alt/"
)

// knownPaths are exact, because a prefix of a send's path also matches the prepare request.
var knownPaths = map[string]Call{
	"/backend-api/f/conversation":        SendCall,
	"/backend-api/conversation":          SendCall,
	"/backend-api/f/conversation/resume": ResumeCall,
	"/backend-api/f/steer_turn":          SteerCall,
	"/unauth-mweb/conversation/updates":  SignedOutSendCall,
	"/backend-anon/f/conversation":       SignedOutSendCall,
	"/backend-anon/conversation":         SignedOutSendCall,
	WatchPath:                            WatchCall,
}

// KnownPaths lists the paths that the send gate always holds.
func KnownPaths() (paths []string) {
	for path := range knownPaths {
		paths = append(paths, path)
		if rest, found := strings.CutPrefix(path, backendBase); found {
			paths = append(paths, otherBackendBase+rest)
		}
	}
	return paths
}

// sitePath returns an address's path with the usual backend base, or "" for another origin.
func sitePath(site, address string) string {
	path, onSite := strings.CutPrefix(address, site)
	if !onSite || !strings.HasPrefix(path, "/") {
		return ""
	}
	path, _, _ = strings.Cut(path, "?")
	if rest, found := strings.CutPrefix(path, otherBackendBase); found {
		return backendBase + rest
	}
	return path
}

// ParseCall classifies a request by its address.
func ParseCall(site, address string) Call {
	path := sitePath(site, address)
	if call, known := knownPaths[path]; known {
		return call
	}
	for _, prefix := range []string{"/backend-api/conversation/", "/backend-api/conversations/"} {
		if id, found := strings.CutPrefix(path, prefix); found && chatgpt.IsUUID(id) {
			return ConversationCall
		}
	}
	switch {
	case strings.HasSuffix(path, "/prepare") || strings.Contains(path, "/sentinel/"):
		return PrepareCall
	case strings.HasSuffix(path, "/resume"):
		return ResumeCall
	case strings.HasPrefix(path, "/ces/") || strings.HasSuffix(path, "/generate_autocompletions"):
		return BackgroundCall
	}
	return OtherCall
}

// ReadKind names the group of backend reads that an address belongs to, or is "" for any other address.
// Reads of one kind are taken to share a rate limit.
func ReadKind(site, address string) string {
	path := sitePath(site, address)
	switch {
	case !strings.HasPrefix(path, backendBase):
		return ""
	case ParseCall(site, address) == ConversationCall:
		return "/backend-api/conversation/*"
	}
	return PathPattern(path)
}
