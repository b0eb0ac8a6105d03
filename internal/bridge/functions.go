package bridge

import (
	"slices"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/config"
)

// siteFunction is something that the daemon does on the site, as doctor knows it.
type siteFunction struct {
	// names has the tool's name first, then the Python tool's.
	names []string
	// routes are its requests, as the log of failures writes them.
	routes []string
	// tries are its read's forms, of which one must work. A function that changes the account has none.
	tries func(sample) []SiteRequest
	// decode checks a reply, and may find a sample in it.
	decode func([]byte, *sample) error
	// needs names the function that finds its sample.
	needs string
}

// sample is something in the account for later reads to ask about.
type sample struct{ conversationID, projectID string }

func gets(paths ...string) []SiteRequest {
	requests := make([]SiteRequest, len(paths))
	for i, path := range paths {
		requests[i].Path = path
	}
	return requests
}

func always(requests ...SiteRequest) func(sample) []SiteRequest {
	return func(sample) []SiteRequest { return requests }
}

// about gives the paths for a sample's id, or none when the account has no such thing.
func about(id string, paths ...string) []SiteRequest {
	if id == "" {
		return nil
	}
	return gets(paths...)
}

func decodes[T any](parse func([]byte) (T, error)) func([]byte, *sample) error {
	return func(body []byte, _ *sample) error {
		_, err := parse(body)
		return err
	}
}

var siteFunctions = []siteFunction{
	{
		names: []string{"list_models", "get_models"}, routes: []string{"GET /models"},
		tries: always(gets("/models")...), decode: decodes(chatgpt.ParseModels),
	},
	{
		names: []string{"list_conversations", "get_conversations"}, routes: []string{"GET /conversations", "GET /gizmos/*/conversations"},
		tries: always(gets("/conversations?offset=0&limit=5&order=updated&hide_snorlax=false")...),
		decode: func(body []byte, found *sample) error {
			chats, err := chatgpt.ParseConversationList(body)
			if len(chats) > 0 && chatgpt.IsUUID(chats[0].ID) {
				found.conversationID = chats[0].ID
			}
			return err
		},
	},
	{
		names: []string{"get_conversation"}, needs: "list_conversations",
		routes: []string{"GET /conversation/*", "GET /conversations/*", "GET /conversations/*/messages"},
		tries: func(s sample) []SiteRequest {
			return about(s.conversationID, "/conversation/"+s.conversationID, "/conversations/"+s.conversationID+"?"+turnsPerPage)
		},
		decode: decodes(chatgpt.ParseConversation),
	},
	{
		names: []string{"stream_status"}, needs: "list_conversations", routes: []string{"GET /conversation/*/stream_status"},
		tries: func(s sample) []SiteRequest {
			return about(s.conversationID, "/conversation/"+s.conversationID+"/stream_status")
		},
		decode: decodes(chatgpt.ParseStreamStatus),
	},
	{
		names: []string{"search_conversations"}, routes: []string{"POST /global/search", "GET /conversations/search"},
		tries: always(SiteRequest{Method: "POST", Path: "/global/search", Body: map[string]any{
			"query": "the", "limit": 5, "source_requests": []map[string]string{{"type": "conversation"}},
		}}, SiteRequest{Path: "/conversations/search?query=the"}),
		decode: decodes(chatgpt.ParseSearch),
	},
	{
		names: []string{"list_projects", "get_projects"}, routes: []string{"GET /gizmos/snorlax/sidebar"},
		tries: always(gets("/gizmos/snorlax/sidebar?owned_only=false&conversations_per_gizmo=0&limit=5")...),
		decode: func(body []byte, found *sample) error {
			projects, err := chatgpt.ParseProjects(body)
			if len(projects.Items) > 0 && chatgpt.IsProjectID(projects.Items[0].ID) {
				found.projectID = projects.Items[0].ID
			}
			return err
		},
	},
	{
		names: []string{"list_project_files", "get_project_files", "get_project_detail"}, needs: "list_projects", routes: []string{"GET /gizmos/*"},
		tries:  func(s sample) []SiteRequest { return about(s.projectID, "/gizmos/"+s.projectID) },
		decode: decodes(chatgpt.ParseProject),
	},
	{
		names: []string{"get_memories", "list_memories"}, routes: []string{"GET /memories"},
		tries: always(gets("/memories?include_memory_entries=true")...), decode: decodes(chatgpt.ParseMemories),
	},
	{
		names: []string{"list_gpts"}, routes: []string{"GET /gizmos/bootstrap"},
		tries: always(gets("/gizmos/bootstrap")...), decode: decodes(chatgpt.ParseGPTs),
	},
	{
		names:  []string{"chat_completion", "chat_with_gpt", "create_memory"},
		routes: []string{"POST /f/conversation", "POST /conversation", "POST /f/conversation/prepare", "POST /f/conversation/resume"},
	},
	{names: []string{"create_project"}, routes: []string{"POST /projects"}},
	{names: []string{"update_project_instructions"}, routes: []string{"PATCH /projects/*"}},
	{names: []string{"delete_project"}, routes: []string{"DELETE /gizmos/*"}},
	{names: []string{"archive_conversation"}, routes: []string{"PATCH /conversation/*"}},
	{names: []string{"delete_conversation"}, routes: []string{"PATCH /conversation/*", "DELETE /conversation/id/*"}},
	{names: []string{"delete_memory"}, routes: []string{"DELETE /memories/*"}},
}

func findFunction(name string) (siteFunction, error) {
	var names []string
	for _, function := range siteFunctions {
		if slices.Contains(function.names, name) {
			return function, nil
		}
		names = append(names, function.names...)
	}
	return siteFunction{}, Invalid("function", "there is no function %.60q%s", name, config.Suggest(name, names))
}
