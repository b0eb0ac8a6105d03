package page

import (
	"net/url"
	"regexp"
	"strings"

	"chatgpt-web2api/internal/chatgpt"
)

// Route is what an address on the site shows.
type Route struct {
	// OnSite is false for another origin, and Chat for a page with no composer.
	OnSite, Chat bool
	SignIn       bool
	// Blank is an empty tab, or the browser's own page for a failed load.
	Blank bool
	// GizmoID is the project or GPT; Slugged says that its name follows the id.
	GizmoID string
	Slugged bool
	// ConversationID is a real id. A new chat has a Provisional one for a while.
	ConversationID string
	Provisional    bool
	Temporary      bool
}

// TemporaryFlag is the query parameter that asks for a temporary chat.
const TemporaryFlag = "temporary-chat"

// FailedLoad is the address that a page sees when the browser could not load it.
const FailedLoad = "chrome-error://chromewebdata/"

var chatPath = regexp.MustCompile(`^(?:/g/(g-p-[0-9a-f]{32}|g-[A-Za-z0-9]+)(-[^/]*)?)?(?:/project|/c/([^/]+))?/?$`)

// ParseRoute reads an address. site is the site's origin.
func ParseRoute(site, address string) Route {
	parsed, err := url.Parse(address)
	if err != nil {
		return Route{}
	}
	route := Route{
		OnSite:    parsed.Scheme+"://"+parsed.Host == site,
		Blank:     address == "" || address == "about:blank" || address == FailedLoad,
		Temporary: parsed.Query().Get(TemporaryFlag) == "true",
		SignIn:    strings.HasPrefix(parsed.Host, "auth.") || strings.HasPrefix(parsed.Path, "/auth/"),
	}
	match := chatPath.FindStringSubmatch(parsed.Path)
	if !route.OnSite || match == nil {
		return route
	}
	route.Chat, route.GizmoID, route.Slugged = true, match[1], match[2] != ""
	if chatgpt.IsUUID(match[3]) {
		route.ConversationID = match[3]
	} else {
		route.Provisional = match[3] != ""
	}
	return route
}

// Foreign reports another site's page.
func (r Route) Foreign() bool { return !r.OnSite && !r.Blank }

// IsNewChat reports an empty chat in this project or GPT, or in none.
func (r Route) IsNewChat(gizmoID string) bool {
	return r.Chat && r.ConversationID == "" && !r.Provisional && r.GizmoID == gizmoID
}

// Path returns the path of a conversation, or else of a new chat.
func Path(conversationID, gizmoID string) string {
	switch {
	case conversationID != "":
		return "/c/" + url.PathEscape(conversationID)
	case chatgpt.IsProjectID(gizmoID):
		return "/g/" + gizmoID + "/project"
	case gizmoID != "":
		return "/g/" + url.PathEscape(gizmoID)
	}
	return "/"
}
