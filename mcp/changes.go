package mcp

import (
	"cmp"
	"context"

	"chatgpt-web2api/internal/account"
)

type createProjectArguments struct {
	Name         string  `json:"name"`
	Instructions *string `json:"instructions,omitempty" jsonschema:"Instructions for every chat in the project"`
	MemoryScope  *string `json:"memory_scope,omitempty" jsonschema:"project_v2, the default, gives the project a separate memory; global shares the account's memory"`
}

type createdProject struct {
	account.Project
	Instructions string `json:"instructions"`
	GizmoType    string `json:"gizmo_type"`
}

type projectArguments struct {
	ProjectID string `json:"project_id" jsonschema:"The project's id or URL. A name is not accepted"`
}

type updateProjectArguments struct {
	projectArguments
	Instructions *string `json:"instructions,omitempty" jsonschema:"Replaces all of the old instructions"`
	Name         *string `json:"name,omitempty"`
	MemoryScope  *string `json:"memory_scope,omitempty" jsonschema:"project_v2 or global"`
}

type chatIDArguments struct {
	ConversationID string `json:"conversation_id" jsonschema:"The conversation's id or URL. A title is not accepted"`
}

type renameArguments struct {
	chatIDArguments
	Title string `json:"title" jsonschema:"The new title"`
}

type archiveArguments struct {
	chatIDArguments
	Archive *bool `json:"archive,omitempty" jsonschema:"true, the default, archives the chat; false restores it"`
}

type createMemoryArguments struct {
	Content        string  `json:"content" jsonschema:"The fact to remember"`
	OperationID    string  `json:"operation_id,omitempty" jsonschema:"A key that you choose, or the one from a running result. Repeating the call with the same key never sends twice"`
	TimeoutSeconds float64 `json:"timeout_seconds,omitempty" jsonschema:"How long to wait. The default is 45"`
}

type memoryArguments struct {
	MemoryID string `json:"memory_id" jsonschema:"An id from get_memories"`
}

// addChange adds a tool that makes one change. It is listed only if it is permitted. The core enforces the permission.
func addChange[In any](s *Server, name, title, description string, does effect, permitted func() error, change func(context.Context, In) (account.Changed, error)) {
	add(s, tool[In, account.Changed]{
		name: name, title: title, description: description, effect: does, hidden: permitted() != nil,
		handle: func(c *call, in In) (account.Changed, error) {
			return timed(c, 0, func(ctx context.Context) (account.Changed, error) { return change(ctx, in) })
		},
		text: func(out account.Changed) []string { return []string{"Operation succeeded", asJSON(out)} },
	})
}

func (s *Server) addChangeTools() {
	core := s.core
	add(s, tool[createProjectArguments, createdProject]{
		name: "create_project", title: "Create a project", effect: adds, hidden: core.Account.MayWrite() != nil,
		description: "Create a project. Each call creates a new one, even if the name is already used.",
		handle: func(c *call, in createProjectArguments) (createdProject, error) {
			made, err := timed(c, 0, func(ctx context.Context) (account.ProjectDetail, error) {
				return core.Account.CreateProject(ctx, account.ProjectChange{Name: &in.Name, Instructions: in.Instructions, MemoryScope: in.MemoryScope})
			})
			return createdProject{made.Project, made.Instructions, "snorlax"}, err
		},
	})
	add(s, tool[createMemoryArguments, account.Remembered]{
		name: "create_memory", title: "Ask ChatGPT to remember something", effect: adds, hidden: core.Account.MayWrite() != nil, bounds: waitBounds,
		description: "Ask ChatGPT, in a new chat, to save a memory, then check that it did. This sends one prompt, and ChatGPT may reword or decline.",
		handle: func(c *call, in createMemoryArguments) (account.Remembered, error) {
			return timed(c, in.TimeoutSeconds, func(ctx context.Context) (account.Remembered, error) {
				return core.MemoryWriter.Create(ctx, in.Content, in.OperationID)
			})
		},
	})
	addChange(s, "update_project_instructions", "Edit a project",
		"Replace a project's instructions, name or memory scope. Fields that you leave out do not change.", destroys, core.Account.MayWrite,
		func(ctx context.Context, in updateProjectArguments) (account.Changed, error) {
			return core.Account.UpdateProject(ctx, in.ProjectID, account.ProjectChange{Name: in.Name, Instructions: in.Instructions, MemoryScope: in.MemoryScope})
		})
	addChange(s, "rename_conversation", "Rename a conversation",
		"Replace a chat's title. A new chat must have had its first answer, or the site's own title overwrites yours.", destroys, core.Account.MayWrite,
		func(ctx context.Context, in renameArguments) (account.Changed, error) {
			return core.Account.RenameConversation(ctx, in.ConversationID, in.Title)
		})
	addChange(s, "archive_conversation", "Archive a conversation",
		"Archive a chat, or restore it. Nothing is lost, so prefer this to deleting.", sets, core.Account.MayWrite,
		func(ctx context.Context, in archiveArguments) (account.Changed, error) {
			return core.Account.ArchiveConversation(ctx, in.ConversationID, *cmp.Or(in.Archive, new(true)))
		})
	addChange(s, "delete_conversation", "Delete a conversation", "Delete one chat permanently. Use this only when the user asks.", destroys, core.Account.MayDestroy,
		func(ctx context.Context, in chatIDArguments) (account.Changed, error) {
			return core.Account.DeleteConversation(ctx, in.ConversationID)
		})
	addChange(s, "delete_project", "Delete a project", "Delete a project permanently, with all of its chats and files. Use this only when the user asks.", destroys, core.Account.MayDestroy,
		func(ctx context.Context, in projectArguments) (account.Changed, error) {
			return core.Account.DeleteProject(ctx, in.ProjectID)
		})
	addChange(s, "delete_memory", "Delete a memory", "Delete one saved memory permanently. Use this only when the user asks.", destroys, core.Account.MayDestroy,
		func(ctx context.Context, in memoryArguments) (account.Changed, error) {
			return core.Account.DeleteMemory(ctx, in.MemoryID)
		})
}
