package guard_test

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"chatgpt-web2api/internal/guard"
)

type errorObject struct{ Message, Type, Code, Sent string }

func readError(t *testing.T, body io.Reader) errorObject {
	t.Helper()
	var reply struct{ Error errorObject }
	if err := json.NewDecoder(body).Decode(&reply); err != nil || reply.Error.Sent != "no" || reply.Error.Message == "" {
		t.Errorf("not an error object with sent: %+v, %v", reply, err)
	}
	return reply.Error
}

// request builds one in memory from "METHOD /path" and "Name: value" lines.
func request(line string, headers ...string) *http.Request {
	method, target, _ := strings.Cut(line, " ")
	r := httptest.NewRequest(method, target, nil)
	r.Host, r.RemoteAddr = "127.0.0.1:8080", "127.0.0.1:5000"
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			r.Host = value
		} else {
			r.Header.Add(name, value)
		}
	}
	return r
}

func TestWhoMayCall(t *testing.T) {
	const host, origin, key = "host_not_allowed", "origin_not_allowed", "invalid_local_key"
	local := guard.Options{BindHost: "127.0.0.1", AllowedHosts: []string{"desk.test"}}
	wide := guard.Options{BindHost: "0.0.0.0"}
	keyed := guard.Options{APIKeys: []string{"one", "two"}, Open: func(r *http.Request) bool { return r.URL.Path == "/open" }}
	const cross, navigate, document = "Sec-Fetch-Site: cross-site", "Sec-Fetch-Mode: navigate", "Sec-Fetch-Dest: document"

	for name, tc := range map[string]struct {
		options guard.Options
		request *http.Request
		refusal string
	}{
		"plain":                   {local, request("POST /"), ""},
		"localhost":               {local, request("GET /", "Host: LocalHost:1"), ""},
		"IPv6 loopback":           {local, request("GET /", "Host: [::1]"), ""},
		"allowed name":            {local, request("GET /", "Host: desk.test.:8080"), ""},
		"no host":                 {local, request("GET /", "Host: "), host},
		"rebound name":            {local, request("GET /", "Host: page.test:8080", "Origin: http://page.test:8080"), host},
		"lookalike name":          {wide, request("GET /", "Host: 127.0.0.1.page.test"), host},
		"address, bound locally":  {local, request("GET /", "Host: 0.0.0.0:8080"), host},
		"address, bound widely":   {wide, request("GET /", "Host: 192.0.2.1:8080"), ""},
		"own origin":              {local, request("POST /", "Origin: http://127.0.0.1:8080", "Sec-Fetch-Site: same-origin"), ""},
		"own origin behind TLS":   {local, request("POST /", "Host: desk.test", "Origin: https://desk.test", "X-Forwarded-Proto: https"), ""},
		"other scheme":            {local, request("POST /", "Origin: https://127.0.0.1:8080"), origin},
		"other local port":        {local, request("POST /", "Origin: http://127.0.0.1:3000"), origin},
		"null origin":             {local, request("POST /", "Origin: null"), origin},
		"preflight":               {local, request("OPTIONS /", "Origin: https://page.test"), origin},
		"image from a page":       {local, request("GET /", cross), origin},
		"image from a local page": {local, request("GET /", "Sec-Fetch-Site: same-site"), origin},
		"typed address":           {local, request("GET /", "Sec-Fetch-Site: none"), ""},
		"link to an open route":   {keyed, request("GET /open", cross, navigate, document), ""},
		"link to another route":   {keyed, request("GET /?key=one", cross, navigate, document), origin},
		"frame of an open route":  {keyed, request("GET /open", cross, navigate, "Sec-Fetch-Dest: iframe"), origin},
		"form to an open route":   {keyed, request("POST /open", cross, navigate, document), origin},
		"open route":              {keyed, request("GET /open"), ""},
		"no key":                  {keyed, request("GET /"), key},
		"bearer":                  {keyed, request("GET /", "Authorization: bearer two"), ""},
		"x-api-key":               {keyed, request("GET /", "x-api-key: two"), ""},
		"wrong x-api-key":         {keyed, request("GET /", "x-api-key: tw"), key},
		"x-api-key, wrong bearer": {keyed, request("GET /", "x-api-key: one", "Authorization: Bearer x"), ""},
		"bearer, wrong x-api-key": {keyed, request("GET /", "x-api-key: x", "Authorization: Bearer one"), ""},
		"key in the query":        {keyed, request("GET /?key=one"), ""},
		"part of a key":           {keyed, request("GET /", "Authorization: Bearer on"), key},
		"bearer beats the query":  {keyed, request("GET /?key=one", "Authorization: Bearer x"), key},
		"an empty key is none":    {guard.Options{APIKeys: []string{""}}, request("GET /"), key},
		"placeholder key":         {local, request("GET /", "Authorization: Bearer unused"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			reached, w := false, httptest.NewRecorder()
			guard.New(tc.options)(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached = true })).ServeHTTP(w, tc.request)
			if want := cmp.Or(map[string]int{host: 403, origin: 403, key: 401}[tc.refusal], 200); w.Code != want || reached != (want == 200) {
				t.Fatalf("status %d, want %d; handler reached: %v", w.Code, want, reached)
			}
			if w.Header().Get("Access-Control-Allow-Origin") != "" {
				t.Error("CORS is offered")
			}
			if !reached {
				if e := readError(t, w.Body); e.Code != tc.refusal || (e.Type == "auth_error") != (tc.refusal == key) {
					t.Errorf("got %+v", e)
				}
			}
		})
	}
}

func TestADeclaredOversizeBodyNeverReachesTheHandler(t *testing.T) {
	r, w := request("POST /"), httptest.NewRecorder()
	r.ContentLength = 11
	guard.New(guard.Options{MaxBody: 10})(http.NotFoundHandler()).ServeHTTP(w, r)
	if e := readError(t, w.Body); w.Code != http.StatusRequestEntityTooLarge || e.Code != "body_too_large" {
		t.Errorf("got %d %+v", w.Code, e)
	}
}

func TestIsLoopback(t *testing.T) {
	if !guard.IsLoopback(request("GET /")) {
		t.Error("a direct local caller is not loopback")
	}
	remote := request("GET /")
	remote.RemoteAddr = "192.0.2.1:5000"
	for _, r := range []*http.Request{
		remote, request("GET /", "X-Forwarded-For: 127.0.0.1"), request("GET /", "Forwarded: for=x"),
		request("GET /", "X-Real-IP: x"), request("GET /", "Host: desk.test"),
	} {
		if guard.IsLoopback(r) {
			t.Errorf("%s, %s, %v counts as loopback", r.RemoteAddr, r.Host, r.Header)
		}
	}
}
