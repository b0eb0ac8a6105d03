package sim_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"chatgpt-web2api/internal/sim"
)

type object = map[string]any

// client calls the site's backend with the account's token.
type client struct {
	*sim.Site
	t          *testing.T
	url, token string
}

func serve(t *testing.T) *client {
	t.Helper()
	site := sim.New(sim.Options{})
	server := httptest.NewServer(site)
	t.Cleanup(func() {
		site.Close()
		server.Close()
	})
	return &client{Site: site, t: t, url: server.URL, token: site.Token()}
}

func (c *client) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *client) open(method, path string, body any) (int, io.ReadCloser) {
	c.t.Helper()
	data, err := json.Marshal(body)
	c.check(err)
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+"/backend-api"+path, bytes.NewReader(data))
	c.check(err)
	request.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := http.DefaultClient.Do(request)
	c.check(err)
	c.t.Cleanup(func() { response.Body.Close() })
	return response.StatusCode, response.Body
}

func (c *client) get(path string, into any) {
	c.t.Helper()
	status, body := c.open(http.MethodGet, path, nil)
	if status != http.StatusOK {
		c.t.Fatalf("GET %s: status %d", path, status)
	}
	c.check(json.NewDecoder(body).Decode(into))
}
