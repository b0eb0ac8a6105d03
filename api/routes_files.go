package api

import "github.com/gin-gonic/gin"

// fileOperations are the routes for stored files.
func (s *server) fileOperations() []operation {
	var anyJSON gin.H
	r, files := s.reply, &fileHandlers{reply: s.reply, files: s.core.Files}
	return []operation{
		{route: "POST /v1/files", handler: r.route(files.addFile), summary: "Upload a file, in a form part named file", body: media("multipart/form-data"), reply: file{}},
		{route: "GET /v1/files", handler: r.route(files.listFiles), summary: "List the stored files", query: "limit:integer after", reply: list[file]{}},
		{route: "GET /v1/files/{id}", handler: r.route(files.getFile), summary: "Describe a file", reply: file{}},
		{route: "GET /v1/files/{id}/content", handler: files.fileContent, summary: "Download a file", reply: binary},
		{route: "DELETE /v1/files/{id}", handler: r.route(files.deleteFile), summary: "Delete a file", reply: anyJSON},
	}
}
