package diag

import (
	"slices"

	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/config"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/site"
)

// sampleSize is how many items a check requests from a list.
const sampleSize = 5

// siteFunction describes one thing that the daemon does on the site, and how doctor checks it.
type siteFunction struct {
	// names has our MCP tool's name first, then other names, such as the Python tool's.
	names []string
	// routes lists its requests, as they appear in the log of failed requests.
	routes []string
	// requests returns the alternative reads to try. One must work. It is nil for a function that
	// changes the account.
	requests func(sample) []site.Request
	// decode checks a reply, and may store an id from it in the sample.
	decode func([]byte, *sample) error
	// needs names the function that must run first, to fill in the sample.
	needs string
}

// sample holds ids that list checks found, for later checks to read.
type sample struct{ conversationID, projectID string }

func always(requests ...site.Request) func(sample) []site.Request {
	return func(sample) []site.Request { return requests }
}

// ifFound returns the requests, or none if id is empty because the account has no such item.
func ifFound(id string, requests ...site.Request) []site.Request {
	if id == "" {
		return nil
	}
	return requests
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
		requests: always(site.ListModels()), decode: decodes(chatgpt.ParseModels),
	},
	{
		names: []string{"list_conversations", "get_conversations"}, routes: []string{"GET /conversations", "GET /gizmos/*/conversations"},
		requests: always(site.LatestConversations(sampleSize)),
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
		requests: func(s sample) []site.Request {
			return ifFound(s.conversationID, site.ConversationTree(s.conversationID), site.ConversationPage(s.conversationID))
		},
		decode: decodes(chatgpt.ParseConversation),
	},
	{
		names: []string{"stream_status"}, needs: "list_conversations", routes: []string{"GET /conversation/*/stream_status"},
		requests: func(s sample) []site.Request {
			return ifFound(s.conversationID, site.StreamStatus(s.conversationID))
		},
		decode: decodes(chatgpt.ParseStreamStatus),
	},
	{
		names: []string{"search_conversations"}, routes: []string{"POST /global/search", "GET /conversations/search"},
		requests: always(site.Search("the", "", sampleSize), site.OlderSearch("the", "", "")),
		decode:   decodes(chatgpt.ParseSearch),
	},
	{
		names: []string{"list_projects", "get_projects"}, routes: []string{"GET /gizmos/snorlax/sidebar"},
		requests: always(site.ListProjects("", sampleSize)),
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
		requests: func(s sample) []site.Request { return ifFound(s.projectID, site.GetProject(s.projectID)) },
		decode:   decodes(chatgpt.ParseProject),
	},
	{
		names: []string{"get_memories", "list_memories"}, routes: []string{"GET /memories"},
		requests: always(site.ListMemories()), decode: decodes(chatgpt.ParseMemories),
	},
	{
		names: []string{"list_gpts"}, routes: []string{"GET /gizmos/bootstrap"},
		requests: always(site.ListGPTs()), decode: decodes(chatgpt.ParseGPTs),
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
	return siteFunction{}, errcode.Invalid("function", "there is no function %.60q%s", name, config.Suggest(name, names))
}
