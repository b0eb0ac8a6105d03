package chatgpt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// parseReply decodes a 2xx reply. An error body gives a *Failure, and anything
// but an object gives ErrUnknownShape. Neither quotes the account's data.
func parseReply(what string, body []byte) (object, error) {
	var reply object
	if json.Unmarshal(body, &reply) != nil || reply == nil {
		if isHTML(body) {
			return nil, fmt.Errorf("%w: the %s reply is a web page", ErrUnknownShape, what)
		}
		return nil, fmt.Errorf("%w: the %s reply is not a JSON object", ErrUnknownShape, what)
	}
	if reportsError(reply) || str(reply, "status") == "error" {
		return nil, failureIn(reply, FailOther)
	}
	return reply, nil
}

// parseList decodes a reply and each item under key. read also returns the item's id. A
// missing id means that the site has changed the format, so it is an error and not an empty
// list.
func parseList[T any](what string, body []byte, key string, read func(item any) (T, string)) (object, []T, error) {
	reply, err := parseReply(what, body)
	if err != nil {
		return nil, nil, err
	}
	items, ok := reply[key].([]any)
	if !ok {
		return nil, nil, fmt.Errorf("%w: the %s reply has no %q list", ErrUnknownShape, what, key)
	}
	all := make([]T, 0, len(items))
	for i, item := range items {
		decoded, id := read(item)
		if id == "" {
			return nil, nil, fmt.Errorf("%w: item %d of the %s reply has no id", ErrUnknownShape, i+1, what)
		}
		all = append(all, decoded)
	}
	return reply, all, nil
}

func title(v any) string { return strings.TrimSpace(str(v, "title")) }

func gizmoID(v any) string { return cmp.Or(str(v, "gizmo_id"), str(v, "conversation_template_id")) }

// ParseSuccess checks the reply to a change. We do not know what some routes reply, so it
// accepts an empty body, and any object that reports no failure.
func ParseSuccess(body []byte) error {
	if text := strings.TrimSpace(string(body)); text == "" || text == "null" || text == "true" {
		return nil
	}
	reply, err := parseReply("change", body)
	if err != nil {
		return err
	}
	if reply["success"] == false || reply["deleted"] == false {
		return &Failure{Kind: FailOther, Message: cmp.Or(str(reply, "message"), "the change was not made")}
	}
	return nil
}

// The known stream statuses. The site also says "complete" for a conversation that it does not know.
const (
	StreamRunning  = "IS_STREAMING"
	StreamComplete = "COMPLETE"
)

// ParseStreamStatus returns a conversation's stream status as the site spells it.
func ParseStreamStatus(body []byte) (string, error) {
	reply, err := parseReply("stream status", body)
	if err != nil {
		return "", err
	}
	if status := str(reply, "status"); status != "" {
		return status, nil
	}
	return "", fmt.Errorf("%w: the stream status reply has no status", ErrUnknownShape)
}

// Download is a short-lived link to a file. Name may contain slashes, and every field except
// URL may be empty.
type Download struct {
	URL, Name, MimeType string
	Size                int64
}

// ParseDownload decodes the reply that gives a file's link.
func ParseDownload(body []byte) (Download, error) {
	reply, err := parseReply("download", body)
	if err != nil {
		return Download{}, err
	}
	if str(reply, "download_url") == "" {
		return Download{}, fmt.Errorf("%w: the download reply has no link", ErrUnknownShape)
	}
	return Download{
		URL: str(reply, "download_url"), Name: str(reply, "file_name"),
		MimeType: str(reply, "mime_type"), Size: integer(reply, "file_size_bytes"),
	}, nil
}
