package sim

import (
	"encoding/base64"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	userID = "user-simulated"
	// credential is the prefix of every secret of the site except the access token.
	credential = "simulated-credential"
)

// Token returns the access token that the backend accepts now.
func (s *Site) Token() string { return s.currentToken() }

func (s *state) currentToken() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tokens[len(s.tokens)-1]
}

// ExpireToken makes the backend answer the current token with 401. The session
// endpoint has the new one.
func (s *Site) ExpireToken() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokens = append(s.tokens, newToken())
}

// Secrets returns the strings that must never reach a log or a report: every
// access token so far, the start of every other credential, and [Profile].
func (s *Site) Secrets() []string { return append(snapshot(s, &s.tokens), credential, Profile) }

func newToken() string {
	part := func(v object) string { return base64.RawURLEncoding.EncodeToString([]byte(encode(v))) }
	return part(object{"alg": "none", "typ": "JWT"}) + "." + part(object{
		"exp": time.Now().AddDate(0, 0, 10).Unix(), "https://api.openai.com/auth": object{"chatgpt_account_id": AccountID},
	}) + "." + randomHex()
}

func user() object {
	return object{"id": userID, "name": "Simulated account", "email": "account@example.com", "mfa": false}
}

func (f *Faults) plan() (structure, plan string) {
	if f.Workspace {
		return "workspace", "team"
	}
	return "personal", "pro"
}

// fromBrowser checks the user agent, where the real site checks cookies.
func fromBrowser(r *http.Request) bool { return strings.HasPrefix(r.UserAgent(), "Mozilla/") }

func (b *backend) serveSession(w http.ResponseWriter, r *http.Request) {
	if !fromBrowser(r) {
		detail(http.StatusForbidden, "Forbidden").write(w)
		return
	}
	session := object{"WARNING_BANNER": "Do not share anything on this page."}
	if faults := b.currentFaults(); !faults.SignedOut {
		structure, plan := faults.plan()
		session["accessToken"], session["sessionToken"] = b.currentToken(), credential+"-session"
		session["expires"], session["user"] = iso(time.Now().AddDate(0, 0, 90)), user()
		session["account"] = object{"id": AccountID, "planType": plan, "structure": structure}
	}
	success(session).write(w)
}

func (b *backend) checkAccount(call) result {
	structure, plan := b.faults.plan()
	return success(object{"account_ordering": []string{AccountID}, "accounts": object{AccountID: object{
		"account":  object{"account_id": AccountID, "structure": structure, "plan_type": plan},
		"features": []string{}, "entitlement": object{},
	}}})
}

var conversationRead = regexp.MustCompile(`^/backend-api/conversations?/[0-9a-f-]{36}(/messages)?$`)

func readsConversation(r *http.Request) bool {
	return r.Method == http.MethodGet && conversationRead.MatchString(r.URL.Path)
}

func (s *state) unauthorised(r *http.Request) (result, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	wrongWorkspace := s.faults.Workspace && r.Header.Get("ChatGPT-Account-Id") != AccountID &&
		!strings.Contains(r.URL.Path, "/accounts/check/")
	switch {
	case r.URL.Path == "/backend-api/me" && token == "" && fromBrowser(r) && !s.faults.SignedOut:
		return result{}, false
	case (token == "" || wrongWorkspace) && readsConversation(r):
		return coded(http.StatusNotFound, "conversation_inaccessible"), true
	case token == "" && strings.HasPrefix(r.URL.Path, "/backend-api/files/download/"):
		return detail(http.StatusForbidden, "Forbidden"), true
	case s.faults.SignedOut || wrongWorkspace || !slices.Contains(s.tokens, token):
		return detail(http.StatusUnauthorized, "Unauthorized"), true
	case token != s.tokens[len(s.tokens)-1]:
		return coded(http.StatusUnauthorized, "token_expired"), true
	}
	return result{}, false
}
