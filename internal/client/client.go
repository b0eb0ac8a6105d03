// Package client talks to the running daemon. The command line and the stdio
// MCP entry go through it, so all processes share one pace.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"strconv"
	"time"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/detach"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/statedir"
	"chatgpt-web2api/internal/view"
)

const probeTimeout = 10 * time.Second

var (
	// ErrNotRunning means that the state directory has no daemon, so one may be started.
	ErrNotRunning = errors.New("the daemon is not running; start it with: chatgpt-web2api ensure")
	// ErrNoAnswer means that the daemon's process is there, but suspended or overloaded.
	ErrNoAnswer = errors.New("the daemon does not answer")
)

// Unreachable reports whether err is a failure to reach the daemon, which may pass if the caller waits.
func Unreachable(err error) bool { return errors.Is(err, ErrNotRunning) || errors.Is(err, ErrNoAnswer) }

// Client is a connection to the daemon of one state directory.
type Client struct {
	statedir.Address
	// Key is the API key to present, or "".
	Key  string
	http *http.Client
}

// Connect finds the daemon and checks that it answers.
func Connect(ctx context.Context, cfg config.Config) (*Client, error) {
	address, err := statedir.ReadAddress(cfg.StateDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotRunning
	}
	if err != nil {
		return nil, err
	}
	// No proxy: the daemon is on this machine, and a proxy must not see the key.
	c := &Client{Address: address, http: &http.Client{Transport: &http.Transport{}}}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	// A killed daemon leaves its address behind, and another program or daemon may have the port by now.
	response, err := c.Open(ctx, http.MethodGet, "/health", nil)
	if err != nil {
		return nil, whyUnreachable(address.PID, err)
	}
	defer response.Body.Close()
	if response.Header.Get(statedir.PIDHeader) != strconv.Itoa(address.PID) {
		return nil, ErrNotRunning
	}
	if len(cfg.APIKeys) > 0 {
		c.Key = cfg.APIKeys[0]
	}
	return c, nil
}

func whyUnreachable(pid int, probeErr error) error {
	refusal, refused := errors.AsType[*errcode.Error](probeErr)
	switch {
	case errors.Is(probeErr, context.Canceled):
		return context.Canceled
	case !detach.Running(pid):
	case errors.Is(probeErr, context.DeadlineExceeded):
		return fmt.Errorf("%w (pid %d). If it is suspended, resume it. If it is stuck, end that process; your turns continue at the next start", ErrNoAnswer, pid)
	case refused && refusal.Code == guard.CodeTooManyConnections:
		return fmt.Errorf("%w (pid %d): %s", ErrNoAnswer, pid, refusal.Message)
	}
	return ErrNotRunning
}

// Health returns the daemon's state.
func (c *Client) Health(ctx context.Context) (health view.Health, err error) {
	err = c.Call(ctx, http.MethodGet, "/health", nil, &health)
	return health, err
}

// Call sends body as JSON, unless nil, and decodes the reply. The daemon's
// error comes back as an *errcode.Error.
func (c *Client) Call(ctx context.Context, method, path string, body, reply any) error {
	response, err := c.Open(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(reply)
}

// Open is Call for a reply that the caller reads, and closes, itself.
func (c *Client) Open(ctx context.Context, method, path string, body any) (*http.Response, error) {
	var content io.Reader
	if body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		content = bytes.NewReader(encoded)
	}
	return c.send(ctx, method, path, "application/json", content)
}

func (c *Client) send(ctx context.Context, method, path, contentType string, content io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.REST+path, content)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	response, err := c.http.Do(request)
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" && ctx.Err() == nil {
		return nil, ErrNotRunning
	}
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	defer response.Body.Close()
	return nil, errorIn(response)
}

// errorIn converts an error in OpenAI's format to an *errcode.Error.
func errorIn(response *http.Response) error {
	var body struct {
		Error struct {
			errcode.Error
			RetrySeconds int `json:"retry_after"`
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&body); err != nil || body.Error.Code == "" {
		return fmt.Errorf("the daemon answered %s", response.Status)
	}
	refusal := &body.Error.Error
	if seconds := body.Error.RetrySeconds; seconds > 0 {
		refusal.RetryAt = time.Now().Add(time.Duration(seconds) * time.Second)
	}
	switch refusal.Code {
	case "invalid_api_key":
		refusal.Code = errcode.SignedOut
	case "invalid_local_key":
		refusal.Message, refusal.Next = "the daemon needs an API key", "Set W2A_API_KEYS to one of its api_keys, or give --config."
	}
	return refusal
}
