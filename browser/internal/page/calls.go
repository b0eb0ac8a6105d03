package page

import (
	"slices"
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

// usualBase is the backend's base as the built-in paths spell it.
const usualBase = "/backend-api"

// Paths are the site's addresses. Those of sends are exact, because a prefix of one also matches the prepare request.
type Paths struct {
	// Backend lists the bases of one backend. Our own requests use the first, as they do of Session.
	Backend, Session                   []string
	Send, Resume, Steer, SignedOutSend []string
	// Moved gives the old and the new start of paths below the backend's base.
	Moved []struct{ From, To string }
}

func (p *Paths) known() map[Call][]string {
	return map[Call][]string{SendCall: p.Send, ResumeCall: p.Resume, SteerCall: p.Steer, SignedOutSendCall: p.SignedOutSend, WatchCall: {WatchPath}}
}

// Gated lists the paths that the send gate always holds.
func (p *Paths) Gated() (paths []string) {
	for _, known := range p.known() {
		for _, path := range known {
			rest, onBackend := p.cutBase(path)
			if !onBackend {
				paths = append(paths, path)
				continue
			}
			for _, base := range p.Backend {
				paths = append(paths, base+rest)
			}
		}
	}
	return paths
}

func (p *Paths) cutBase(path string) (rest string, found bool) {
	for _, base := range p.Backend {
		if rest, found := cutSegments(path, base); found {
			return rest, true
		}
	}
	return path, false
}

// OfBackend returns the whole path for one below the backend's base, which may have a query.
func (p *Paths) OfBackend(path string) string {
	for _, move := range p.Moved {
		if rest, found := cutSegments(path, move.From); found {
			return p.Backend[0] + move.To + rest
		}
	}
	return p.Backend[0] + path
}

// cutSegments is strings.CutPrefix for a prefix that must end where a segment of the path does.
func cutSegments(path, prefix string) (rest string, found bool) {
	rest, found = strings.CutPrefix(path, prefix)
	return rest, found && (rest == "" || rest[0] == '/' || rest[0] == '?')
}

// usualPath returns an address's path as it was before anything moved, or "" for another origin.
func (p *Paths) usualPath(site, address string) string {
	path, onSite := strings.CutPrefix(address, site)
	if !onSite || !strings.HasPrefix(path, "/") {
		return ""
	}
	path, _, _ = strings.Cut(path, "?")
	rest, onBackend := p.cutBase(path)
	if !onBackend {
		return path
	}
	for _, move := range p.Moved {
		if after, found := cutSegments(rest, move.To); found {
			return usualBase + move.From + after
		}
	}
	return usualBase + rest
}

// Classify tells a request by its address.
func (p *Paths) Classify(site, address string) Call {
	path := p.usualPath(site, address)
	for call, known := range p.known() {
		if slices.ContainsFunc(known, func(other string) bool { return p.usualPath("", other) == path }) {
			return call
		}
	}
	for _, prefix := range []string{usualBase + "/conversation/", usualBase + "/conversations/"} {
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
func (p *Paths) ReadKind(site, address string) string {
	path := p.usualPath(site, address)
	switch {
	case !strings.HasPrefix(path, usualBase+"/"):
		return ""
	case p.Classify(site, address) == ConversationCall:
		return usualBase + "/conversation/*"
	}
	return PathPattern(path)
}
