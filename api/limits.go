package api

import "net/http"

const (
	filesPath = "/v1/files"
	// Room for the largest file that the site takes, and the form around it.
	maxUploadBody = 513 << 20
)

// bodyLimit is for the one route that writes its body to disk as it comes.
func bodyLimit(r *http.Request) int64 {
	if r.Method == http.MethodPost && r.URL.Path == filesPath {
		return maxUploadBody
	}
	return 0
}
