package guard_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"chatgpt-web2api/internal/guard"
)

func TestAllowedOriginsAndPublicAddresses(t *testing.T) {
	const (
		page, app, other = "http://localhost:3000", "app://obsidian.md", "https://page.test"
		key, cross, asks = "Authorization: Bearer one", "Sec-Fetch-Site: cross-site", "Access-Control-Request-Method: "
		served           = http.StatusTeapot
	)
	handler := guard.New(guard.Options{
		AllowedOrigins: []string{page, app}, APIKeys: []string{"one"}, Public: func(r *http.Request) bool { return r.URL.Path == "/link" },
	})(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Add("Access-Control-Allow-Origin", "*")
		w.WriteHeader(served)
	}))
	for name, tc := range map[string]struct {
		request *http.Request
		status  int
		allowed string
	}{
		"a program":               {request("POST /", key), served, ""},
		"a page":                  {request("POST /", key, cross, "Origin: "+page), served, page},
		"an app":                  {request("DELETE /", key, cross, "Origin: "+app), served, app},
		"no key":                  {request("POST /", "Origin: "+page), 401, page},
		"preflight":               {request("OPTIONS /", cross, "Origin: "+page, asks+"PATCH"), 204, page},
		"OPTIONS, no preflight":   {request("OPTIONS /", "Origin: "+page), 401, page},
		"preflight, other page":   {request("OPTIONS /", "Origin: "+other, asks+"POST"), 403, ""},
		"preflight, other host":   {request("OPTIONS /", "Host: page.test", "Origin: "+page, asks+"POST"), 403, ""},
		"a preflight's header":    {request("POST /", "Origin: "+page, asks+"POST"), 401, page},
		"other port":              {request("POST /", key, "Origin: "+page+"1"), 403, ""},
		"other scheme":            {request("POST /", key, "Origin: https://localhost:3000"), 403, ""},
		"longer name":             {request("POST /", key, "Origin: "+app+".page.test"), 403, ""},
		"null":                    {request("POST /", key, "Origin: null"), 403, ""},
		"image, no origin":        {request("GET /?key=one", cross, "Referer: "+page), 403, ""},
		"link in an image":        {request("GET /link", cross), served, ""},
		"link from a script":      {request("GET /link", cross, "Origin: "+other), served, other},
		"link, preflight":         {request("OPTIONS /link", "Origin: "+other, asks+"GET"), 204, other},
		"link, preflight to post": {request("OPTIONS /link", "Origin: "+other, asks+"POST"), 204, ""},
		"link, other method":      {request("DELETE /link"), 401, ""},
		"link, other host":        {request("GET /link", "Host: page.test"), 403, ""},
	} {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, tc.request)
		if allowed := strings.Join(w.Result().Header.Values("Access-Control-Allow-Origin"), ","); w.Code != tc.status || allowed != tc.allowed {
			t.Errorf("%s: status %d allows %q, want %d and %q", name, w.Code, allowed, tc.status, tc.allowed)
		}
		if w.Header().Get("Access-Control-Allow-Credentials") != "" {
			t.Errorf("%s: cookies are allowed", name)
		}
	}
}
