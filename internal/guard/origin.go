package guard

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rs/cors"
)

const (
	allowOriginHeader = "Access-Control-Allow-Origin"
	preflightSeconds  = 600
)

// newCORS returns the headers' rules for the origins that allows accepts. Keys travel in headers, so cookies are never allowed.
func newCORS(allows func(origin string) bool, methods ...string) *cors.Cors {
	return cors.New(cors.Options{
		AllowOriginFunc: allows, AllowedMethods: methods, AllowedHeaders: []string{"*"}, ExposedHeaders: []string{"*"},
		AllowPrivateNetwork: true, MaxAge: preflightSeconds,
	})
}

func isPreflight(r *http.Request) bool {
	return r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != ""
}

func (g *guard) allowsOrigin(origin string) bool {
	return slices.ContainsFunc(g.AllowedOrigins, func(allowed string) bool { return strings.EqualFold(origin, allowed) })
}

// acceptsPage reports whether a request comes from no web page, or from one that may make it.
func (g *guard) acceptsPage(r *http.Request, open bool) bool {
	if origins := r.Header.Values("Origin"); len(origins) == 1 && g.allowsOrigin(origins[0]) {
		return true
	}
	return !hasForeignOrigin(r) && (!isFromAnotherSite(r) || open && isPageVisit(r))
}

// OwnOrigin returns the scheme, host and port by which the caller knows this server.
func OwnOrigin(r *http.Request) string {
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

func hasForeignOrigin(r *http.Request) bool {
	own := OwnOrigin(r)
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
