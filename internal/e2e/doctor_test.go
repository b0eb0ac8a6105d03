package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"chatgpt-web2api/internal/sim"
	"chatgpt-web2api/internal/trace"
)

// doctor returns the checks' statuses and details by name, and the exit code.
func (r *rig) doctor(args ...string) (checks map[string]string, exitCode int) {
	r.t.Helper()
	out, errs, exitCode := r.cli(append([]string{"doctor", "--json"}, args...)...)
	var diagnosis struct {
		Checks []struct{ Name, Status, Detail, Fix string }
	}
	if err := json.Unmarshal([]byte(out), &diagnosis); err != nil {
		r.t.Fatalf("%v: %s%s", err, out, errs)
	}
	checks = map[string]string{}
	for _, c := range diagnosis.Checks {
		checks[c.Name] += c.Status + ": " + c.Detail
		if c.Status == "fail" && c.Fix == "" {
			r.t.Errorf("%s failed with no fix", c.Name)
		}
	}
	return checks, exitCode
}

// refuse has the site answer these paths, which are given by their ends, in its own place.
func (r *rig) refuse(refusals map[string]*sim.Refusal) {
	r.site.Set(func(f *sim.Faults) {
		f.Refuse = func(request *http.Request) *sim.Refusal {
			for end, refusal := range refusals {
				if strings.HasSuffix(request.URL.Path, end) {
					return refusal
				}
			}
			return nil
		}
	})
}

func TestDoctorFindsWhatIsBroken(t *testing.T) {
	const pace = 100 * time.Millisecond
	r := newRig(t, setup{env: []string{"W2A_PACE_READ_S=0.1"}})
	began := time.Now()
	checks, code := r.doctor()
	equal(t, fmt.Sprint("the exit code of ", checks), code, 0)
	for _, name := range []string{
		"browser", "daemon", "sign-in", "composer", "layout", "selector C.form", "selector C.editor", "selector C.send",
		"read list_models", "read list_conversations", "read get_conversation", "read stream_status", "read search_conversations",
		"read list_projects", "read list_project_files", "read get_memories", "read list_gpts",
	} {
		contains(t, name+" "+checks[name], name+" ok")
	}
	r.sent()
	equal(t, "changes to the account", len(r.site.Changes()), 0)
	reads := r.reads()
	if took := reads[len(reads)-1].At.Sub(began); took < time.Duration(len(reads)-1)*pace {
		t.Errorf("%d reads took only %s", len(reads), took)
	}
	// Its word is not left behind as a draft.
	r.chat("hello").answers(echo("hello"))
	r.sent("hello")

	r.refuse(map[string]*sim.Refusal{
		"/memories": {Status: 500, Body: `{"detail":"oops"}`}, "/gizmos/bootstrap": {Status: 200, Body: `{"renamed":[]}`},
		"/conversation/prepare": {Status: 418, Body: `{}`},
	})
	checks, code = r.doctor()
	equal(t, "the exit code", code, 1)
	contains(t, checks["read get_memories"], "fail", "500")
	contains(t, checks["read list_gpts"], "fail", "not understood")
	contains(t, checks["read list_projects"], "ok")

	evidence, _, code := r.cli("doctor", "get_memories")
	equal(t, "the exit code of a listing", code, 0)
	contains(t, evidence, "daemon", "GET /backend-api/memories", "500")
	equal(t, "lines of evidence", strings.Count(evidence, "\n"), 2)
	r.get("/v1/failed-requests?function=chat_completion").want(200,
		"requests.0.by", "page", "requests.0.method", "POST", "requests.0.path", "/backend-api/f/conversation/prepare", "requests.0.status", 418)
	before := len(r.reads())
	_, code = r.doctor("--verify", "get_memories")
	equal(t, "the exit code of a read that fails", code, 1)
	equal(t, "reads to verify one", len(r.reads()), before+1)
	r.agent().call("list_failed_requests", nil).want(200, "requests.0.path", "/backend-api/memories", "requests.0.count", 2)
	r.refuse(nil)
	_, code = r.doctor("--verify", "get_memories")
	equal(t, "the exit code once it works", code, 0)

	for args, complaint := range map[string]string{
		"get_modles": `did you mean "get_models"`, "--verify create_project": "changes the account", "list_gpts --send": "--verify",
	} {
		_, errs, code := r.cli(append([]string{"doctor"}, strings.Fields(args)...)...)
		equal(t, "the exit code of "+args, code, 4)
		contains(t, errs, complaint)
	}

	r.site.Set(func(f *sim.Faults) { f.SignedOut = true })
	checks, code = r.doctor()
	equal(t, fmt.Sprint("the exit code of ", checks), code, 2)

	r.stop()
	r.override(`{"dialgo": "x"}`)
	before = len(r.site.Requests())
	checks, code = r.doctor()
	equal(t, "the exit code with no daemon", code, 1)
	contains(t, checks["browser"], "ok")
	contains(t, checks["daemon"], "fail", "ensure")
	contains(t, checks["selectors.json"], "fail", `did you mean "dialog"`)
	contains(t, checks["database"], "ok")
	check(t, os.WriteFile(filepath.Join(r.stateDir, "state.sqlite3"), []byte(strings.Repeat("damaged ", 1000)), 0o600))
	checks, _ = r.doctor()
	contains(t, checks["database"], "fail", filepath.Join(r.stateDir, "state.sqlite3"))
	for _, request := range r.site.Requests()[before:] {
		equal(t, "whether "+request.Path+" was the page's own request", request.FromPage || request.Load, true)
	}
}

func TestDoctorSendChecksBothDirections(t *testing.T) {
	r := newRig(t, setup{})
	send := func() (map[string]string, int) { return r.doctor("--send", "--verify", "list_models") }
	checks, code := send()
	equal(t, fmt.Sprint("the exit code of ", checks), code, 0)
	for _, name := range []string{"send", "prompt bytes", "answer bytes", "thread selectors"} {
		contains(t, name+" "+checks[name], name+" ok")
	}
	prompts := r.site.Prompts()
	equal(t, "prompts", len(prompts), 1)
	equal(t, "whether the chat was temporary", prompts[0].Temporary, true)

	r.site.Script(func(p sim.Prompt) sim.Reply { return sim.Reply{Text: strings.Replace(p.Text, "    ", " ", 1)} })
	checks, code = send()
	equal(t, "the exit code with a damaged answer", code, 1)
	contains(t, checks["prompt bytes"], "ok")
	contains(t, checks["answer bytes"], "fail")

	r.site.Set(func(f *sim.Faults) { f.MarkNotEnough = true })
	checks, _ = send()
	contains(t, checks["prompt bytes"], "fail")
}

func TestNoSecretReachesALogOrAReport(t *testing.T) {
	const key, planted, title = "sk-planted-key-4471", "plantedprompt", "plantedtitle"
	r := newRig(t, setup{env: []string{"W2A_API_KEYS=" + key, "W2A_STALL_SECONDS=2"}, stopped: true})
	logFile := filepath.Join(t.TempDir(), "log.json")
	r.key, r.env = key, append(r.env, "W2A_LOG_FILE="+logFile)
	r.site.AddProject(sim.Project{Name: title, Instructions: planted})
	r.start()
	r.awaitReady()
	var public strings.Builder
	look := func() {
		public.WriteString(r.get("/health").want(200).text + r.get("/v1/failed-requests").want(200).text)
	}
	// A site's error can echo whatever it was sent.
	echoed := func() string { return planted + " " + strings.Join(r.site.Secrets(), " ") }
	refusal := func(status int) *sim.Refusal {
		return &sim.Refusal{Status: status, Body: string(must(json.Marshal(obj{"detail": echoed()})))}
	}

	r.reply(sim.Reply{Text: planted, Title: title})
	id := r.chat(planted + " 1").answers(planted).str("conversation_id")
	r.site.ExpireToken()
	r.agent().call("get_conversation", obj{"conversation_id": id}).want(200)
	for i, reply := range []sim.Reply{
		{Text: planted, Route: sim.RouteSocket}, {Text: planted + " and more", Route: sim.RouteResume, CutAt: 1}, {Text: planted, Encoding: planted},
		{Failure: &sim.Failure{Message: echoed()}}, {Refusal: refusal(400)},
	} {
		r.reply(reply)
		got := r.chat(fmt.Sprint(planted, " case ", i), obj{"conversation_id": id})
		equal(t, "whether the turn succeeded: "+got.text, got.status == 200, reply.Text != "")
		look()
	}
	r.site.Set(func(f *sim.Faults) { f.Misdirect.Prefix = title })
	r.chat(planted+" astray").fails(502, "send_mismatch", "no")
	r.get("/v1/failed-requests?function=" + planted + "&key=" + key).want(400)
	r.post("/v1/chat/completions", `{"messages": "`+planted).want(400)
	r.do(http.MethodGet, "/v1/turns", nil, "Authorization", "Bearer "+key+"x").want(401)

	// The report is of a page that holds a draft, on an account whose reads fail.
	r.site.Set(func(f *sim.Faults) { f.Draft, f.Decoys = planted+" draft", true })
	r.refuse(map[string]*sim.Refusal{"/search": refusal(500), "/stream_status": refusal(500), "/gizmos/bootstrap": refusal(200)})
	r.agent().call("search_conversations", obj{"query": planted}).want(500)
	doctor := r.command("chatgpt-web2api", "doctor", "--report")
	doctor.Dir = t.TempDir()
	output, _ := doctor.CombinedOutput() // its checks fail
	files := must(filepath.Glob(filepath.Join(doctor.Dir, "*.json")))
	equal(t, "reports after "+string(output), len(files), 1)
	r.awaitValue(r.tabHolding(planted+" draft"), "the draft after the check", sim.ControlEditor.Element()+`?.textContent ?? ""`, planted+" draft")
	report := string(must(os.ReadFile(files[0])))
	contains(t, report, "data-chatgpt-composer", "mapping.*.message.author: object", "/backend-api/conversation/*/stream_status")
	var traced struct{ Traces []trace.Trace }
	check(t, json.Unmarshal([]byte(report), &traced))
	equal(t, "the traces: a turn that failed, one that was refused, and one that was blocked", len(traced.Traces), 3)
	contains(t, fmt.Sprint(traced.Traces[0]), "send_mismatch", "clicking Send", "/backend-api/f/conversation", "messages[].content.parts[]: string", "data-chatgpt-composer")
	contains(t, fmt.Sprint(traced.Traces[1].Requests), "/backend-api/f/conversation 400")
	contains(t, fmt.Sprint(traced.Traces[2].Events), "error: string")
	if id := regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f]{4}|g-p-\w`).FindString(report); id != "" {
		t.Errorf("the report holds the id %s", id)
	}
	look()
	public.WriteString(r.agent().call("list_failed_requests", nil).want(200).text)

	// What stops all work is logged, and shown in the health reply.
	r.refuse(map[string]*sim.Refusal{"/memories": refusal(401), "/api/auth/session": refusal(500)})
	r.agent().call("get_memories", nil).want(500)
	r.chat(planted + " while it is down").want(502)
	look()
	r.stop()

	for place, text := range map[string]string{
		"the log": r.log.String(), "the log file": string(must(os.ReadFile(logFile))), "a health reply or the failed requests": public.String(), "the report": report,
	} {
		for _, secret := range append(r.site.Secrets(), key, planted, title) {
			if at := strings.Index(text, secret); at >= 0 {
				t.Errorf("%s holds %.30q: %s", place, secret, text[max(0, at-200):at+len(secret)])
			}
		}
	}
	if strings.Contains(report, r.stateDir) {
		t.Error("the report holds a local path")
	}
}

func TestLoginWaitsForTheUser(t *testing.T) {
	r := newRig(t, setup{faults: func(f *sim.Faults) { f.SignedOut = true }, unready: true})
	_, errs, code := r.cli("login", "--timeout", "1s")
	equal(t, "the exit code when nobody signs in: "+errs, code, 2)

	var out syncBuffer
	login := r.command("chatgpt-web2api", "login")
	login.Stdout, login.Stderr = &out, &out
	check(t, login.Start())
	t.Cleanup(func() { _ = login.Process.Kill() }) // it has ended, unless the test failed
	eventually(t, "login asks the user", func() bool { return strings.Contains(out.String(), "Waiting") })
	r.site.Set(func(f *sim.Faults) { f.SignedOut = false })
	eventually(t, "login sees the sign-in", func() bool { return strings.Contains(out.String(), "Signed in") })
	check(t, login.Wait())
	r.awaitReady()
	equal(t, "presses of the user's buttons", len(r.site.Presses()), 0)
}
