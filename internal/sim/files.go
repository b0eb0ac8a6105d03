package sim

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
)

const sandboxDir = "/mnt/data/"

// fileServer serves uploads and downloads.
type fileServer struct{ *state }

func (s *fileServer) beginUpload(c call) result {
	var body struct {
		Name string `json:"file_name"`
		MIME string `json:"mime_type"`
	}
	if !c.decode(&body) || body.Name == "" {
		return invalid("file_name")
	}
	f := s.addFile(File{Name: s.freeName(body.Name), MIME: body.MIME})
	return success(object{"status": "success", "file_id": f.ID, "file_name": f.Name, "upload_url": "/files/" + f.ID + "/raw"})
}

func (s *fileServer) freeName(wanted string) string {
	taken := map[string]bool{wanted: s.faults.RenameUploads}
	for _, f := range s.files {
		taken[f.Name] = true
	}
	name, ext := wanted, path.Ext(wanted)
	for n := 1; taken[name]; n++ {
		name = fmt.Sprintf("%s(%d)%s", strings.TrimSuffix(wanted, ext), n, ext)
	}
	return name
}

func (s *fileServer) file(id string) (File, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.files[id]; f != nil {
		return *f, true
	}
	return File{}, false
}

func (s *fileServer) serveUpload(w http.ResponseWriter, r *http.Request) {
	f, ok := s.file(r.PathValue("id"))
	if !ok {
		detail(http.StatusNotFound, "Not Found").write(w)
		return
	}
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if hook := s.currentFaults().Upload; err == nil && hook != nil {
		err = hook(r.Context(), f.Name)
	}
	if err != nil {
		detail(http.StatusInternalServerError, err.Error()).write(w)
		return
	}
	s.mu.Lock()
	s.files[f.ID].Data = data
	s.mu.Unlock()
	result{http.StatusCreated, object{}}.write(w)
}

func (s *fileServer) downloadFile(c call) result { return s.downloadLink(c, c.PathValue("id")) }

func (s *fileServer) downloadSandbox(c call, found *chat) result {
	if found.nodes[c.query("message_id")] == nil {
		return invalid("message_id")
	}
	return s.downloadLink(c, found.sandbox[c.query("sandbox_path")])
}

func (s *fileServer) downloadLink(c call, id string) result {
	f := s.files[id]
	if f == nil || f.Data == nil {
		return success(object{"status": "error", "error_code": "file_not_found", "error_message": nil})
	}
	scheme := "http"
	if c.TLS != nil {
		scheme = "https"
	}
	return success(object{
		"status":       "success",
		"download_url": fmt.Sprintf("%s://%s/backend-api/estuary/content?id=%s&ts=1&sig=%s", scheme, c.Host, f.ID, credential),
		"file_name":    userID + "/" + f.Name, "file_size_bytes": len(f.Data), "mime_type": nil, "creation_time": nil,
	})
}

func (s *fileServer) serveContent(w http.ResponseWriter, r *http.Request) {
	f, ok := s.file(r.URL.Query().Get("id"))
	if !ok || !fromBrowser(r) || r.URL.Query().Get("sig") != credential {
		detail(http.StatusForbidden, "File stream access denied.").write(w)
		return
	}
	w.Header().Set("Content-Disposition", "attachment")
	write(w, http.StatusOK, cmp.Or(f.MIME, "application/octet-stream"), f.Data)
}
