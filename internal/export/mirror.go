package export

import (
	"context"
	"errors"
	"net/http"

	"chatgpt-web2api/internal/account"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/mirrorsync"
)

func (e *Exporter) findMirror(ctx context.Context) error {
	var status mirrorsync.Status
	err := e.Daemon.Call(ctx, http.MethodGet, "/v1/sync", nil, &status)
	if errcode.NotFound.Is(err) {
		return nil // a daemon of an earlier release
	}
	e.mirrored = status.Mirror
	return err
}

// chatsOrMirrored is chats with the mirror's help. A sync lists far less than the whole account,
// and the mirror can stand in for a site that is out of reach.
func (e *Exporter) chatsOrMirrored(ctx context.Context, project string) (chats []account.ConversationSummary, err error) {
	if e.mirrored && project == "" {
		err = e.sync(ctx)
	}
	if err == nil {
		chats, err = e.chats(ctx, project)
	}
	if !e.mirrored || ctx.Err() != nil || !account.OutOfReach(err) {
		return chats, err
	}
	e.Progress.Warn("exporting from the mirror, which may be stale: " + err.Error())
	e.offline = true
	return e.chats(ctx, project)
}

func (e *Exporter) sync(ctx context.Context) error {
	if err := e.Daemon.Call(ctx, http.MethodPost, "/v1/sync", nil, &mirrorsync.Status{}); err != nil {
		return err
	}
	status, err := e.FollowSync()
	if err == nil && status.State == mirrorsync.Stopped {
		return errors.New("the sync that the export began with was stopped")
	}
	// Otherwise the site's own lists say what there is.
	e.synced = status.State == mirrorsync.Completed && status.Current
	return err
}
