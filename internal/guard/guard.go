// Package guard decides who may call a listener, and limits the size of requests. Its main job is to keep web
// pages out: any site that the user visits can make their browser send requests to loopback.
package guard

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

const defaultMaxBody = 10 << 20

// Options configure the middleware.
type Options struct {
	BindHost     string                    // the address that the listener is bound to
	AllowedHosts []string                  // other host names that callers may use
	APIKeys      []string                  // with none, no route needs a key
	Open         func(*http.Request) bool  // the routes that need no key; may be nil
	MaxBody      int64                     // in bytes; 0 is 10 MiB
	MaxBodyOf    func(*http.Request) int64 // a higher limit for some requests; may be nil
}

type guard struct {
	names   []string
	anyIP   bool
	keys    [][sha256.Size]byte
	open    func(*http.Request) bool
	maxBody func(*http.Request) int64
}

// New returns the middleware that goes around everything a listener serves.
func New(o Options) func(http.Handler) http.Handler {
	g := guard{open: o.Open, maxBody: func(r *http.Request) int64 {
		usual := cmp.Or(o.MaxBody, defaultMaxBody)
		if o.MaxBodyOf == nil {
			return usual
		}
		return max(usual, o.MaxBodyOf(r))
	}}
	if o.BindHost != "" && !IsLoopbackHost(o.BindHost) {
		g.anyIP = true
		g.names = append(g.names, bareHost(o.BindHost))
	}
	for _, name := range o.AllowedHosts {
		g.names = append(g.names, bareHost(name))
	}
	for _, key := range o.APIKeys {
		g.keys = append(g.keys, sha256.Sum256([]byte(key)))
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Content-Type-Options", "nosniff")
			if refused := g.check(r); refused != nil {
				refused.write(charsetWriter{w})
				return
			}
			r.Body = http.MaxBytesReader(w, r.Body, g.maxBody(r))
			next.ServeHTTP(charsetWriter{w}, r)
		})
	}
}

func (g *guard) check(r *http.Request) *refusal {
	open := g.open != nil && g.open(r)
	switch {
	case !g.knowsHost(r.Host):
		return &refusal{http.StatusForbidden, "permission_error", "host_not_allowed",
			fmt.Sprintf("This server does not accept the host name %.100q. Use 127.0.0.1, or add the name to allowed_hosts (for the inbox, inbox_allowed_hosts).", bareHost(r.Host))}
	case hasForeignOrigin(r), isFromAnotherSite(r) && (!open || !isPageVisit(r)):
		return &refusal{http.StatusForbidden, "permission_error", "origin_not_allowed",
			"Web pages may not use this server. Call it from a program that sends no Origin header."}
	case !open && !g.hasKey(r):
		return &refusal{http.StatusUnauthorized, "auth_error", "invalid_local_key",
			"Missing or wrong API key. Send one of this server's api_keys (for the inbox, inbox_key) as \"Authorization: Bearer KEY\" or \"x-api-key: KEY\"."}
	case r.ContentLength > g.maxBody(r):
		return tooLarge(g.maxBody(r)).refusal()
	}
	return nil
}

// knowsHost stops DNS rebinding, where a page's own name comes to point at us. An IP literal cannot be rebound.
func (g *guard) knowsHost(hostPort string) bool {
	host := bareHost(hostPort)
	_, err := netip.ParseAddr(host)
	return IsLoopbackHost(host) || (g.anyIP && err == nil) || slices.Contains(g.names, host)
}

func hasForeignOrigin(r *http.Request) bool {
	own := "http://" + r.Host
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		own = "https://" + r.Host
	}
	return slices.ContainsFunc(r.Header.Values("Origin"), func(origin string) bool { return !strings.EqualFold(origin, own) })
}

// isFromAnotherSite catches what a browser sends with no Origin: images, scripts, frames and links.
func isFromAnotherSite(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return site != "" && site != "same-origin" && site != "none"
}

func isPageVisit(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Mode") == "navigate" && r.Header.Get("Sec-Fetch-Dest") == "document"
}

func (g *guard) hasKey(r *http.Request) bool {
	if len(g.keys) == 0 {
		return true
	}
	scheme, key, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		key = r.URL.Query().Get("key")
	}
	// Anthropic's clients can send both headers, with a placeholder in one.
	return g.isKey(key) || g.isKey(r.Header.Get("X-Api-Key"))
}

func (g *guard) isKey(key string) bool {
	// Digests all have the same length, so the time taken does not reveal a key's length.
	given, matches := sha256.Sum256([]byte(strings.TrimSpace(key))), 0
	for _, known := range g.keys {
		matches |= subtle.ConstantTimeCompare(given[:], known[:])
	}
	return matches == 1 && strings.TrimSpace(key) != ""
}

// IsLoopback reports whether the caller is on this machine. A local proxy may forward a remote caller, so
// any forwarding header makes it false.
func IsLoopback(r *http.Request) bool {
	for name := range r.Header {
		if strings.HasPrefix(name, "X-Forwarded-") || slices.Contains(forwardingHeaders, name) {
			return false
		}
	}
	return IsLoopbackHost(r.RemoteAddr) && IsLoopbackHost(r.Host)
}

var forwardingHeaders = []string{"Forwarded", "Via", "X-Real-Ip", "Cf-Connecting-Ip", "True-Client-Ip"}

// IsLoopbackHost reports whether host, with or without a port, always means this machine.
func IsLoopbackHost(host string) bool {
	host = bareHost(host)
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || (err == nil && ip.IsLoopback())
}

func bareHost(hostPort string) string {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		host = strings.Trim(hostPort, "[]")
	}
	return strings.TrimSuffix(strings.ToLower(host), ".")
}
