package api

import (
	"github.com/gin-gonic/gin"

	"chatgpt-web2api/internal/bundle"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// fileOperations are the routes for stored files.
func (s *server) fileOperations() []operation {
	var anyJSON gin.H
	r, files := s.reply, &fileHandlers{reply: s.reply, files: s.core.Files}
	return []operation{
		{route: "POST /v1/files", handler: r.route(files.addFile), summary: "Upload a file, in a form part named file", body: media("multipart/form-data"), reply: file{}},
		{route: "GET /v1/files", handler: r.route(files.listFiles), summary: "List the stored files", query: "limit:integer after purpose", reply: list[file]{}},
		{route: "GET /v1/files/{id}", handler: r.route(files.getFile), summary: "Describe a file", reply: file{}},
		{route: "GET /v1/files/{id}/content", handler: files.fileContent, summary: "Download a file", reply: binary},
		{route: "GET /v1/files/{id}/links/{token}/{name}", handler: files.linkedFile, summary: "Download a file by its url, from any page and with no key", reply: binary},
		{route: "GET /v1/sent-files", handler: r.route(s.sentFiles), summary: "List the files that bundles have sent to a conversation", query: "conversation_id", reply: bundle.Known{}},
		{route: "DELETE /v1/files/{id}", handler: r.route(files.deleteFile), summary: "Delete a file", reply: anyJSON},
	}
}

func (h *fileHandlers) linkedFile(c *gin.Context) {
	if !h.files.IsLink(c.Request.URL.Path) {
		err := errcode.NotFound.Errorf("this is not a link that this daemon made")
		err.Next = "Read the turn again to get the file's current url."
		h.reply.fail(c, err)
		return
	}
	// A page that isolates itself shows only what has this header.
	c.Header("Cross-Origin-Resource-Policy", "cross-origin")
	h.fileContent(c)
}

func (s *server) sentFiles(c *gin.Context) (any, error) {
	id := c.Query("conversation_id")
	if err := turn.CheckConversationID(id); err != nil {
		return nil, err
	}
	return s.core.Engine.KnownFiles(turn.Request{ConversationID: id})
}
