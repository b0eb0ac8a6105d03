package guard

import (
	"encoding/json"
	"net/http"
)

// A refusal is an error that we answer before any handler runs, so nothing can have been sent.
type refusal struct {
	status              int
	kind, code, message string
}

// body is OpenAI's error object, plus sent.
func (r *refusal) body() []byte {
	body, _ := json.Marshal(map[string]any{"error": map[string]any{ // strings always encode
		"message": r.message, "type": r.kind, "param": nil, "code": r.code, "sent": "no",
	}})
	return append(body, '\n')
}

func (r *refusal) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	if r.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body()) // a caller that has gone needs no answer
}
