package sim

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/google/uuid"
)

// backend serves the routes that read and change the account: its session,
// chats, projects, memories and chosen model.
type backend struct{ *state }

func (b *backend) withChat(handle func(call, *chat) result) func(call) result {
	return func(c call) result {
		id := c.PathValue("id")
		found := b.chats[id]
		switch {
		case uuid.Validate(id) != nil:
			return detail(http.StatusBadRequest, "Invalid conversation "+id)
		case found == nil || found.temporary:
			return coded(http.StatusNotFound, "conversation_not_found")
		case found.deleted:
			return coded(http.StatusNotFound, "conversation_deleted")
		}
		return handle(c, found)
	}
}

// listed returns the saved chats that keep accepts: pinned first, then newest.
func (a *account) listed(keep func(*chat) bool) []*chat {
	var chats []*chat
	for _, c := range a.chats {
		if !c.deleted && !c.temporary && keep(c) {
			chats = append(chats, c)
		}
	}
	slices.SortFunc(chats, func(a, b *chat) int {
		if a.starred != b.starred {
			if a.starred {
				return -1
			}
			return 1
		}
		return cmp.Or(b.updated.Compare(a.updated), cmp.Compare(a.id, b.id))
	})
	return chats
}

func (c *chat) item() object {
	item := object{
		"id": c.id, "title": orNull(c.title), "create_time": iso(c.created), "update_time": iso(c.updated),
		"mapping": nil, "current_node": nil, "gizmo_id": orNull(c.gizmoID), "conversation_template_id": orNull(c.gizmoID),
		"is_archived": c.archived, "is_starred": orNull(c.starred), "is_temporary_chat": false, "is_do_not_remember": false,
		"workspace_id": nil, "async_status": c.asyncStatus, "conversation_origin": nil, "snippet": nil,
	}
	if c.work {
		item["conversation_origin"] = workOrigin
	}
	return item
}

func items(chats []*chat) []object {
	list := make([]object, len(chats))
	for i, c := range chats {
		list[i] = c.item()
	}
	return list
}

func (b *backend) listChats(c call) result {
	offset, offsetOK := c.number("offset", 0, math.MaxInt32)
	limit, limitOK := c.number("limit", 28, 100)
	if !offsetOK || !limitOK {
		return invalid("limit")
	}
	if order := c.query("order"); order != "" && order != "updated" {
		return detail(http.StatusInternalServerError, "Internal Server Error")
	}
	archived, starred := c.query("is_archived") == "true", c.query("is_starred")
	withProjects, withWork := c.query("hide_snorlax") == "false", c.query("exclude_conversation_origin") != workOrigin
	all := b.listed(func(found *chat) bool {
		return found.archived == archived && (starred == "" || starred == strconv.FormatBool(found.starred)) &&
			(withProjects || !isProject(found.gizmoID)) && (withWork || !found.work)
	})
	part, _ := window(all, offset, limit)
	// The total only says whether there is more.
	return success(object{"items": items(part), "total": min(len(all), offset+limit+1), "limit": limit, "offset": offset})
}

func (c *chat) header() object {
	header := c.item()
	delete(header, "id")
	delete(header, "mapping")
	header["conversation_id"], header["current_node"], header["default_model_slug"] = c.id, c.current, "auto"
	header["create_time"], header["update_time"], header["gizmo_type"] = epoch(c.created), epoch(c.updated), gizmoType(c.gizmoID)
	return header
}

func (b *backend) readTree(_ call, c *chat) result {
	if b.faults.TreeNotFound {
		return detail(http.StatusNotFound, "Not Found")
	}
	tree := c.header()
	tree["mapping"] = c.nodes
	return success(tree)
}

func readPaged(c call, found *chat) result { return readTurns(c, found, found.header()) }

func readOlder(c call, found *chat) result { return readTurns(c, found, object{}) }

// readTurns adds to page the newest turns that come before the cursor.
func readTurns(c call, found *chat, page object) result {
	turns, ok := c.number("num_turns", 10, 100)
	if !ok || turns == 0 {
		return invalid("num_turns")
	}
	branch := found.branch()
	end := len(branch)
	if before := c.query("before"); before != "" {
		if end = slices.IndexFunc(branch, func(m *message) bool { return m.ID == before }); end < 0 {
			return invalid("before")
		}
	}
	start := end
	for start > 0 && turns > 0 {
		if start--; branch[start].Author.Role == roleUser && branch[start].visible() {
			turns--
		}
	}
	if !slices.ContainsFunc(branch[:start], (*message).visible) {
		start = 0
	}
	info := object{"start_cursor": nil, "end_cursor": nil, "has_previous_page": start > 0, "has_next_page": end < len(branch)}
	if start < end {
		info["start_cursor"], info["end_cursor"] = branch[start].ID, branch[end-1].ID
	}
	page["messages"], page["page_info"] = branch[start:end], info
	return success(page)
}

func (b *backend) readBatch(c call) result {
	var body struct {
		IDs  []string `json:"conversation_ids"`
		Full *bool    `json:"include_full_history"`
	}
	if b.faults.TreeNotFound {
		return detail(http.StatusNotFound, "Not Found")
	}
	if !c.decode(&body) || len(body.IDs) > 10 {
		return invalid("conversation_ids")
	}
	chats := b.listed(func(found *chat) bool { return slices.Contains(body.IDs, found.id) })
	list := items(chats)
	if body.Full == nil || *body.Full {
		for i, found := range chats {
			list[i]["mapping"], list[i]["current_node"] = found.nodes, found.current
		}
	}
	return success(list)
}

func (b *backend) patchChat(c call, found *chat) result {
	var body struct {
		Title    *string `json:"title"`
		Archived *bool   `json:"is_archived"`
		Starred  *bool   `json:"is_starred"`
		Visible  *bool   `json:"is_visible"`
		GizmoID  *string `json:"gizmo_id"`
	}
	if !c.decode(&body) {
		return invalid("body")
	}
	if body.Title != nil {
		found.title = *body.Title
		b.recordChange("rename", found.id, found.title)
	}
	if body.Archived != nil {
		found.archived = *body.Archived
		b.recordChange("archive", found.id, strconv.FormatBool(found.archived))
	}
	if body.Starred != nil {
		found.starred = *body.Starred
		b.recordChange("star", found.id, strconv.FormatBool(found.starred))
	}
	if body.GizmoID != nil {
		found.gizmoID = *body.GizmoID
		b.recordChange("move", found.id, found.gizmoID)
	}
	if body.Visible != nil && !*body.Visible {
		return b.deleteChat(c, found)
	}
	return success(object{"success": true})
}

func (b *backend) deleteChat(_ call, found *chat) result {
	found.deleted = true
	b.recordChange("delete", found.id, "")
	return success(object{"success": true})
}

func (b *backend) deleteAllChats(c call) result {
	var body struct {
		Visible *bool `json:"is_visible"`
	}
	if !c.decode(&body) || body.Visible == nil || *body.Visible {
		return invalid("is_visible")
	}
	for _, found := range b.chats {
		found.deleted = true
	}
	b.recordChange("delete-all", "", "")
	return success(object{"success": true})
}
