// Package statuspage serves the status page. Its files hold no data and need
// no key: the page asks the REST API for everything, as any caller would.
package statuspage

import (
	"embed"
	"io/fs"
	"net/http"
	"strings"
)

// AssetPrefix is the path below which the page's scripts and styles are served.
const AssetPrefix = "/assets/"

// With Trusted Types required and no policy allowed, no script can turn a string into markup.
// Pictures are blobs, which the page fetches with the key.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed index.html assets
var files embed.FS

// Windows takes media types from its registry, where a script's is often wrong.
var mediaTypes = map[string]string{
	"html": "text/html; charset=utf-8", "js": "text/javascript; charset=utf-8", "css": "text/css; charset=utf-8", "svg": "image/svg+xml",
}

// Wanted reports whether the request comes from a browser's address bar. Java
// asks for HTML by default, whatever it expects.
func Wanted(r *http.Request) bool {
	return strings.Contains(r.Header.Get("Accept"), "text/html") && !strings.HasPrefix(r.UserAgent(), "Java/")
}

// Serve answers a request for / or for a path below AssetPrefix.
func Serve(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, "/")
	if name == "" {
		name = "index.html"
	}
	content, err := fs.ReadFile(files, name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	_, extension, _ := strings.Cut(name, ".")
	header := w.Header()
	header.Set("Content-Type", mediaTypes[extension])
	header.Set("Content-Security-Policy", policy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-cache")
	_, _ = w.Write(content) // a browser that has gone needs no page
}
