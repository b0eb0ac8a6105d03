package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"

	"chatgpt-web2api/internal/guard"
)

// serveSSE stays in the foreground, because the program that started it expects that. The
// daemon serves SSE itself; only a port other than the daemon's is forwarded.
func serveSSE(ctx context.Context, u *upstream) error {
	daemon, err := u.reach(ctx)
	if err != nil {
		return err
	}
	address, err := url.Parse(daemon.MCP)
	if err != nil {
		return err
	}
	if port := u.config.MCPPort; port == 0 || address.Port() == strconv.Itoa(port) {
		fmt.Fprintf(u.console, "SSE at http://%s/sse, served by the daemon (pid %d)\n", address.Host, daemon.PID)
		<-ctx.Done()
		return nil
	}
	// Loopback only, because the daemon treats every request from here as local.
	const host = "127.0.0.1"
	listener, err := guard.Listen(host, u.config.MCPPort, "--port")
	if err != nil {
		return err
	}
	fmt.Fprintf(u.console, "SSE at http://%s/sse, forwarded to the daemon (pid %d)\n", listener.Addr(), daemon.PID)
	checked := guard.New(guard.Options{BindHost: host, AllowedOrigins: u.config.AllowedOrigins, APIKeys: u.config.APIKeys})
	server := guard.NewServer(checked(http.HandlerFunc(u.forward)))
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (u *upstream) forward(w http.ResponseWriter, r *http.Request) {
	daemon, err := u.reach(r.Context())
	var address *url.URL
	if err == nil {
		address, err = url.Parse(daemon.MCP)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	proxy := httputil.ReverseProxy{Transport: u.transport, FlushInterval: -1, Rewrite: func(request *httputil.ProxyRequest) {
		request.SetURL(&url.URL{Scheme: address.Scheme, Host: address.Host})
		// Our guard has already checked the origin. The daemon would refuse it, because its port differs.
		request.Out.Header.Del("Origin")
		request.Out.Header.Del("Sec-Fetch-Site")
		if !guard.IsLoopback(request.In) {
			request.SetXForwarded()
		}
	}}
	proxy.ServeHTTP(w, r)
}
