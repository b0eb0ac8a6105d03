package site

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// This file holds every backend path that the daemon requests. Ids must have
// been checked before they are put into a path.

const turnsPerPage = "num_turns=100&include_has_versions=true"

// ListModels asks for the account's models.
func ListModels() Request { return Request{Path: "/models"} }

// ListConversations asks for a page of the account's chats, or of its archived ones.
func ListConversations(offset, limit int, archived bool) Request {
	return Request{Path: fmt.Sprintf("/conversations?offset=%d&limit=%d&order=updated&is_archived=%t&hide_snorlax=false", offset, limit, archived)}
}

// LatestConversations asks for the chats that changed last.
func LatestConversations(limit int) Request {
	return Request{Path: fmt.Sprintf("/conversations?offset=0&limit=%d&order=updated&hide_snorlax=false", limit)}
}

// ProjectConversations asks for a page of a project's chats. The first page has no cursor.
func ProjectConversations(projectID, cursor string) Request {
	return Request{Path: "/gizmos/" + url.PathEscape(projectID) + "/conversations?limit=50&cursor=" + url.QueryEscape(cmp.Or(cursor, "0"))}
}

// Search asks the site's current search.
func Search(query, cursor string, limit int) Request {
	body := map[string]any{"query": query, "limit": limit, "source_requests": []map[string]string{{"type": "conversation"}}}
	if cursor != "" {
		body["cursor"] = cursor
	}
	return Request{Method: http.MethodPost, Path: "/global/search", Body: body}
}

// OlderSearch asks the site's older search, which can be limited to a project.
func OlderSearch(query, cursor, projectID string) Request {
	values := url.Values{"query": {query}, "cursor": {cursor}}
	if projectID != "" {
		values.Set("gizmo_id", projectID)
	}
	return Request{Path: "/conversations/search?" + values.Encode()}
}

// ConversationTree asks for a whole conversation, with every branch.
func ConversationTree(id string) Request { return Request{Path: "/conversation/" + id} }

// ConversationPage asks for a conversation's latest turns.
func ConversationPage(id string) Request {
	return Request{Path: "/conversations/" + id + "?" + turnsPerPage}
}

// OlderPage asks for the turns before a cursor.
func OlderPage(id, cursor string) Request {
	return Request{Path: "/conversations/" + id + "/messages?before=" + url.QueryEscape(cursor) + "&" + turnsPerPage}
}

// StreamStatus asks whether a conversation is being answered.
func StreamStatus(id string) Request {
	return Request{Path: "/conversation/" + url.PathEscape(id) + "/stream_status"}
}

// StopAnswer stops a conversation's running answer.
func StopAnswer(id string) Request {
	return Request{Method: http.MethodPost, Path: "/stop_conversation", Body: map[string]string{"conversation_id": id}}
}

// PatchConversation sets one field of a conversation.
func PatchConversation(id, field string, value any) Request {
	return Request{Method: http.MethodPatch, Path: "/conversation/" + id, Body: map[string]any{field: value}}
}

// RenameConversation sets a conversation's title the way that the page does.
func RenameConversation(id, title string) Request {
	return Request{Method: http.MethodPost, Path: "/conversation/id/" + id + "/rename", Body: map[string]string{"title": title}}
}

// ListProjects asks for a page of projects. The first page has no cursor.
func ListProjects(cursor string, limit int) Request {
	path := fmt.Sprintf("/gizmos/snorlax/sidebar?owned_only=false&conversations_per_gizmo=0&limit=%d", limit)
	if cursor != "" {
		path += "&cursor=" + url.QueryEscape(cursor)
	}
	return Request{Path: path}
}

// GetProject asks for a project with its instructions and files.
func GetProject(id string) Request { return Request{Path: "/gizmos/" + id} }

// CreateProject makes a project with these fields.
func CreateProject(fields map[string]any) Request {
	return Request{Method: http.MethodPost, Path: "/projects", Body: fields}
}

// UpdateProject replaces a project's fields.
func UpdateProject(id string, fields map[string]any) Request {
	return Request{Method: http.MethodPatch, Path: "/projects/" + id, Body: fields}
}

// DeleteProject deletes a project. With a custom GPT's id it deletes that GPT.
func DeleteProject(id string) Request {
	return Request{Method: http.MethodDelete, Path: "/gizmos/" + id}
}

// ListGPTs asks for the account's custom GPTs.
func ListGPTs() Request { return Request{Path: "/gizmos/bootstrap"} }

// ListMemories asks for the account's saved memories.
func ListMemories() Request { return Request{Path: "/memories?include_memory_entries=true"} }

// DeleteMemory deletes one memory.
func DeleteMemory(id string) Request {
	return Request{Method: http.MethodDelete, Path: "/memories/" + id}
}

// linkPath is where the site gives a short-lived link to the file.
func (f FileLocation) linkPath() (string, error) {
	query := url.Values{"gizmo_id": {f.ProjectID}}
	if f.ProjectID == "" {
		if err := turn.CheckConversationID(f.ConversationID); err != nil {
			return "", err
		}
		query = url.Values{"conversation_id": {f.ConversationID}, "inline": {"false"}}
	}
	if f.SandboxPath != "" && f.ProjectID == "" {
		query = url.Values{"message_id": {f.MessageID}, "sandbox_path": {f.SandboxPath}}
		return "/conversation/" + f.ConversationID + "/interpreter/download?" + query.Encode(), nil
	}
	if !IsID(f.ID) {
		return "", errcode.ReadFailed.Errorf("the site named a file by %.80q, which is not an id", f.ID)
	}
	return "/files/download/" + f.ID + "?" + query.Encode(), nil
}
