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
	"time"

	"github.com/rs/cors"
)

const defaultMaxBody = 10 << 20

// Options configure the middleware.
type Options struct {
	BindHost       string                    // the address that the listener is bound to
	AllowedHosts   []string                  // other host names that callers may use
	AllowedOrigins []string                  // the web pages that may call
	APIKeys        []string                  // with none, no route needs a key
	Open           func(*http.Request) bool  // the routes that need no key; may be nil
	Public         func(*http.Request) bool  // the addresses that any page may read with no key; may be nil
	MaxBody        int64                     // in bytes; 0 is 10 MiB
	MaxBodyOf      func(*http.Request) int64 // a higher limit for some requests; may be nil
	MaxStall       time.Duration             // how long a body may stall; 0 is 20 s
	// RefusalBody gives a refusal another form than OpenAI's, unless it returns nil; may be nil.
	RefusalBody func(r *http.Request, status int, code, message string) any
}

type guard struct {
	Options
	names []string
	anyIP bool
	keys  [][sha256.Size]byte

	allowedCORS, publicCORS *cors.Cors
}

// New returns the middleware that goes around everything a listener serves.
func New(o Options) func(http.Handler) http.Handler {
	g := &guard{Options: o}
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
	g.allowedCORS = newCORS(g.allowsOrigin, http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPatch, http.MethodDelete)
	g.publicCORS = newCORS(func(string) bool { return true }, http.MethodGet)
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { g.serve(w, r, next) })
	}
}

func (g *guard) serve(w http.ResponseWriter, r *http.Request, next http.Handler) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	body := newTimedBody(w, r, cmp.Or(g.MaxStall, defaultMaxStall))
	public := g.Public != nil && (r.Method == http.MethodGet || isPreflight(r)) && g.Public(r)
	refused := g.check(r, public)
	rules := g.allowedCORS
	if public {
		rules = g.publicCORS
	}
	// This answers a preflight. To any other request it only adds headers, so that an allowed page can read a refusal too.
	if refused == nil || !isPreflight(r) {
		rules.HandlerFunc(w, r)
	}
	refuse := func(refused *refusal) { refused.writeAs(w, g.bodyOf(refused, r)) }
	switch {
	case refused != nil:
		refuse(refused)
	case !isPreflight(r):
		reply := &replyWriter{ResponseWriter: w, body: body, refuse: refuse, allowOrigin: w.Header()[allowOriginHeader]}
		r.Body = http.MaxBytesReader(w, body, g.maxBody(r))
		next.ServeHTTP(reply, r)
		reply.start()
	}
}

func (g *guard) check(r *http.Request, public bool) *refusal {
	open := g.Open != nil && g.Open(r)
	switch {
	case !g.knowsHost(r.Host):
		return &refusal{http.StatusForbidden, "permission_error", "host_not_allowed",
			fmt.Sprintf("This server does not accept the host name %.100q. Use 127.0.0.1, or add the name to allowed_hosts (for the inbox, inbox_allowed_hosts).", bareHost(r.Host))}
	case !public && !g.acceptsPage(r, open):
		return &refusal{http.StatusForbidden, "permission_error", "origin_not_allowed",
			fmt.Sprintf("This web page may not use this server. If you trust it, add its origin to allowed_origins (the inbox allows none). The request's Origin header is %.200q.", r.Header.Get("Origin"))}
	// A browser sends no key with a preflight.
	case !public && !open && !isPreflight(r) && !g.hasKey(r):
		return &refusal{http.StatusUnauthorized, "auth_error", "invalid_local_key",
			"Missing or wrong API key. Send one of this server's api_keys (for the inbox, inbox_key) as \"Authorization: Bearer KEY\" or \"x-api-key: KEY\"."}
	case r.ContentLength > g.maxBody(r):
		return tooLarge(g.maxBody(r)).refusal()
	}
	return nil
}

func (g *guard) maxBody(r *http.Request) int64 {
	usual := cmp.Or(g.MaxBody, defaultMaxBody)
	if g.MaxBodyOf == nil {
		return usual
	}
	return max(usual, g.MaxBodyOf(r))
}

// knowsHost stops DNS rebinding, where a page's own name comes to point at us. An IP literal cannot be rebound.
func (g *guard) knowsHost(hostPort string) bool {
	host := bareHost(hostPort)
	_, err := netip.ParseAddr(host)
	return IsLoopbackHost(host) || (g.anyIP && err == nil) || slices.Contains(g.names, host)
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
