package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"chatgpt-web2api/internal/client"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/mirrorsync"
)

func syncCommand() *cobra.Command {
	var request mirrorsync.Request
	var noWait, stop bool
	command := withJSON(asRealClient(&cobra.Command{
		Use: "sync", Short: "Bring the mirror of your chats up to date", Args: cobra.NoArgs,
		Long: "Copy new and changed chats from the site into the mirror, the newest first, and make the mirror if there is none.\n\n" +
			"Each chat takes one paced read, so for a large account, import ChatGPT's data export first. The sync gives way to\n" +
			"every other read, and waits out limits. If it is interrupted, the next one goes on from there.",
	}, func(command *cobra.Command, _ []string, cfg config.Config) error {
		daemon, err := client.Connect(command.Context(), cfg)
		if err != nil {
			return err
		}
		var status mirrorsync.Status
		if stop {
			err = daemon.Call(command.Context(), http.MethodPost, "/v1/sync/stop", nil, &status)
		} else if err = daemon.Call(command.Context(), http.MethodPost, "/v1/sync", request, &status); err == nil && !noWait {
			status, err = followSync(command, daemon)
		}
		if err != nil {
			return err
		}
		if err := printResult(command, status, describeSync(status)+"\n"); err != nil || stop {
			return err
		}
		for _, failure := range status.Failures {
			command.PrintErrln(oneLine("warning: " + failure.ID + ": " + failure.Error.Message))
		}
		return whySyncFailed(status)
	}))
	flags := command.Flags()
	flags.BoolVar(&request.Full, "full", false, "list every chat, to notice old ones that were renamed, moved, archived or deleted")
	flags.BoolVar(&request.OtherAccount, "other-account", false, "add this account's chats although the mirror belongs to another")
	flags.BoolVar(&noWait, "no-wait", false, "leave the sync to the daemon, and return at once")
	flags.BoolVar(&stop, "stop", false, "stop the sync that is running")
	command.MarkFlagsMutuallyExclusive("stop", "full")
	return command
}

// followSync shows the running sync until it ends. An interrupt stops it.
func followSync(command *cobra.Command, daemon *client.Client) (status mirrorsync.Status, err error) {
	ctx, line := command.Context(), newStatusLine(command.ErrOrStderr())
	defer line.clear()
	told := ""
	for {
		status = mirrorsync.Status{}
		err := daemon.Call(ctx, http.MethodGet, "/v1/sync?wait=0.5", nil, &status)
		if ctx.Err() != nil {
			stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
			defer cancel()
			return status, daemon.Call(stopping, http.MethodPost, "/v1/sync/stop", nil, &status)
		}
		if err != nil {
			return status, fmt.Errorf("lost sight of the sync, which goes on when the daemon starts again: %w", err)
		}
		if !status.Running() {
			return status, nil
		}
		if obstacle := status.WaitingFor; obstacle != nil && obstacle.Message != told {
			told = obstacle.Message
			line.clear()
			command.PrintErrln(oneLine("The sync is waiting: " + obstacle.Message + ". " + obstacle.Next))
		}
		line.show("%s", describeSync(status))
	}
}

func describeSync(status mirrorsync.Status) string {
	done := fmt.Sprintf("%s added, %d updated, %d deleted on the site", counted(status.Added, "chat"), status.Updated, status.Deleted)
	switch status.State {
	case mirrorsync.Idle:
		return "No sync is running."
	case mirrorsync.Listing:
		return fmt.Sprintf("Listing your chats: %d so far.", status.Listed)
	case mirrorsync.Reading:
		return fmt.Sprintf("Reading your chats: %s; %d to go.", done, status.Remaining)
	case mirrorsync.Completed:
		return "Synced: " + done + "."
	}
	return "The sync stopped: " + done + "."
}

func whySyncFailed(status mirrorsync.Status) error {
	switch {
	case status.Error != nil:
		return status.Error
	case status.State == mirrorsync.Stopped:
		return errors.New("interrupted; run chatgpt-web2api sync to resume")
	case len(status.Failures) > 0:
		return fmt.Errorf("%d could not be read; the next sync tries again", len(status.Failures))
	}
	return nil
}
