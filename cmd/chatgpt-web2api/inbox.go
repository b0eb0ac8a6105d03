package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/guard"
	"chatgpt-web2api/internal/inbox"
	"chatgpt-web2api/internal/statedir"
	"chatgpt-web2api/internal/store"
)

func inboxCommand() *cobra.Command {
	command := &cobra.Command{Use: "inbox", Short: "Add events to the inbox, where a chat can wait for them"}
	command.AddCommand(configured(&cobra.Command{
		Use: "push", Short: "Store a JSON object, or JSON Lines, from standard input; works without a running daemon", Args: cobra.NoArgs,
	}, pushEvents))
	return command
}

// pushEvents always writes to the store itself, so that it works even while
// the daemon is starting or stopping.
func pushEvents(command *cobra.Command, _ []string, cfg config.Config) (err error) {
	input, release := interruptible(command.Context(), command.InOrStdin())
	defer release()
	events, err := inbox.Read(input)
	if err != nil {
		return err
	}
	if err := statedir.MakePrivate(cfg.StateDir); err != nil {
		return fmt.Errorf("state folder %s: %w", cfg.StateDir, err)
	}
	db, err := store.Open(cfg.StateDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	receipt, err := db.AddEvents(events)
	if err != nil {
		return err
	}
	if err := inbox.Notify(cfg.StateDir); err != nil {
		command.PrintErrln("warning: the events are stored, but a running daemon may notice them late:", err)
	}
	return writeJSON(command.OutOrStdout(), receipt)
}

// interruptible lets an interrupt end a read that cannot itself be interrupted.
func interruptible(ctx context.Context, input io.Reader) (_ io.Reader, release func() bool) {
	reader, writer := io.Pipe()
	// It ends with the input, or else with the process.
	go func() {
		_, err := io.Copy(writer, input)
		writer.CloseWithError(err)
	}()
	return reader, context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
}

// listenForInbox opens the inbox's listener: on loopback whatever host is, and nil when it is off.
func listenForInbox(cfg config.Config, log zerolog.Logger) (net.Listener, error) {
	if !cfg.EnableInbox {
		return nil, nil
	}
	if len(cfg.InboxAllowedHosts) > 0 && cfg.InboxKey == "" {
		log.Warn().Msg("the inbox has no inbox_key: anyone who can reach your tunnel can read and acknowledge events; set inbox_key")
	}
	return guard.Listen("127.0.0.1", cfg.InboxPort, "W2A_INBOX_PORT")
}
