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

func (g *guard) bodyOf(refused *refusal, r *http.Request) []byte {
	if g.RefusalBody != nil {
		if own := g.RefusalBody(r, refused.status, refused.code, refused.message); own != nil {
			if body, err := json.Marshal(own); err == nil {
				return append(body, '\n')
			}
		}
	}
	return refused.body()
}

func (r *refusal) write(w http.ResponseWriter) { r.writeAs(w, r.body()) }

func (r *refusal) writeAs(w http.ResponseWriter, body []byte) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	if r.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(body) // a caller that has gone needs no answer
}
