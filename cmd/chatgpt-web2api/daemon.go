package main

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"chatgpt-web2api/api"
	"chatgpt-web2api/browser"
	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/detach"
	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/inbox"
	"chatgpt-web2api/internal/mirror/mirrordb"
	"chatgpt-web2api/internal/statedir"
	"chatgpt-web2api/internal/store"
	"chatgpt-web2api/mcp"
	"chatgpt-web2api/pacing"
)

const (
	shutdownGrace = 5 * time.Second
	headerTimeout = 10 * time.Second
)

// endpoint is one listener and what it serves.
type endpoint struct {
	listener net.Listener
	handler  http.Handler
}

// serve runs the daemon until ctx ends, and calls ready once it listens. It changes the working folder.
func serve(ctx context.Context, cfg config.Config, simulated bool, console io.Writer, ready func(statedir.Address) error) (err error) {
	release, err := statedir.Lock(cfg.StateDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	if err := os.Chdir(detach.RootFolder(cfg.StateDir)); err != nil {
		return err
	}
	log, closeLog, err := openLog(cfg, console)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeLog()) }()

	// The ports come before the browser, so that a daemon that cannot serve starts nothing.
	restListener, err := guard.Listen(cfg.Host, cfg.Port, "--port")
	if err != nil {
		return err
	}
	defer restListener.Close()
	// Files' addresses need the real port, where the setting is 0.
	cfg.Port = restListener.Addr().(*net.TCPAddr).Port
	mcpListener, err := guard.Listen(cfg.Host, cfg.MCPPort, "--mcp-port")
	if err != nil {
		return err
	}
	defer mcpListener.Close()
	inboxListener, err := listenForInbox(cfg, log)
	if err != nil {
		return err
	}
	if inboxListener != nil {
		defer inboxListener.Close()
	}

	db, err := store.Open(cfg.StateDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	core, closeCore, err := startCore(cfg, db, log)
	if err != nil {
		return err
	}
	defer closeCore()
	events, err := inbox.Start(cfg, db, core, log)
	if err != nil {
		return err
	}
	defer events.Close()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	endpoints := []endpoint{{restListener, api.New(core, events, cfg, log, stop)}, {mcpListener, mcp.New(core, cfg, log)}}
	address := statedir.Address{
		PID: os.Getpid(), REST: localURL(restListener), MCP: localURL(mcpListener) + "/mcp", Simulated: simulated,
		Browser: statedir.Browser{Port: cfg.CDPPort, PortIsGiven: cfg.IsGiven("cdp_port"), Profile: cfg.UserDataDir},
	}
	if inboxListener != nil {
		endpoints = append(endpoints, endpoint{inboxListener, mcp.NewInbox(events, cfg, log)})
		address.Inbox = localURL(inboxListener) + "/mcp"
		log.Info().Str("inbox", address.Inbox).Msg("the inbox is on")
	}
	if err := statedir.WriteAddress(cfg.StateDir, address); err != nil {
		return err
	}
	log.Info().Str("rest", address.REST).Str("mcp", address.MCP).Msg("listening")
	if err := ready(address); err != nil {
		return err
	}
	// The inbox and the core stop first, so that every waiting caller is told why.
	return serveAll(ctx, endpoints, func() {
		events.Close()
		core.Close()
	})
}

func startCore(cfg config.Config, db *store.Store, log zerolog.Logger) (core *bridge.Bridge, closeAll func(), err error) {
	pacer, err := pacing.New(bridge.PacingOptions(cfg), db)
	if err != nil {
		return nil, nil, err
	}
	chrome, err := browser.Start(cfg, db, pacer, log)
	if err != nil {
		return nil, nil, err
	}
	if core, err = bridge.Start(cfg, db, mirrordb.In(cfg.StateDir), chrome, pacer, log); err != nil {
		chrome.Close()
		return nil, nil, err
	}
	return core, func() {
		core.Close()
		chrome.Close()
	}, nil
}

func serveAll(ctx context.Context, endpoints []endpoint, beforeShutdown func()) error {
	group, ctx := errgroup.WithContext(ctx)
	stopping := make(chan struct{})
	for _, e := range endpoints {
		server := guard.NewServer(e.handler)
		group.Go(func() error {
			if err := server.Serve(e.listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		})
		group.Go(func() error {
			<-stopping
			return shutDown(server)
		})
	}
	<-ctx.Done()
	beforeShutdown()
	close(stopping)
	return group.Wait()
}

func shutDown(server *http.Server) error {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	var err error
	if streams, ok := server.Handler.(*mcp.Server); ok {
		err = streams.Close(ctx)
	}
	if server.Shutdown(ctx) != nil {
		// A caller that reads nothing does not keep the daemon alive.
		return errors.Join(err, server.Close())
	}
	return err
}

// localURL is the listener's address for programs on this machine.
func localURL(listener net.Listener) string {
	address := listener.Addr().(*net.TCPAddr)
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(address.Port))
}
