package browser

import (
	"slices"
	"sync"

	"github.com/rs/zerolog"

	"chatgpt-web2api/browser/internal/page"
	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/engine"
)

const workaroundsName = "workarounds"

// workarounds are what the last send needed beyond the selectors and paths in force.
// They are stored, and tried after those, so a release or an override file takes over by itself.
type workarounds struct {
	// Editor and Send are selectors.
	Editor string `json:"editor,omitempty"`
	Send   string `json:"send,omitempty"`
	// Key sent the prompt, because no Send button was found.
	Key      string `json:"key,omitempty"`
	SendPath string `json:"send_path,omitempty"`
}

func (w workarounds) describe() (parts []string) {
	for _, part := range [][2]string{
		{w.Editor, "how to find the editor"}, {w.Send, "how to find Send"}, {w.Key, "to send by " + w.Key}, {w.SendPath, "the new path of sends"},
	} {
		if part[0] != "" {
			parts = append(parts, part[1])
		}
	}
	return parts
}

// redesign is how far the site has moved from what the selectors describe.
type redesign struct {
	journal bridge.Journal
	// saveMu keeps the stored value in the order of the changes.
	saveMu sync.Mutex

	mu      sync.Mutex
	learned workarounds
	// guessed and redesigned are from the latest snapshot with an editor.
	guessed    []string
	redesigned bool
}

func (r *redesign) load(journal bridge.Journal) error {
	r.journal = journal
	return journal.LoadValue(workaroundsName, &r.learned)
}

func (r *redesign) read() workarounds {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.learned
}

func (r *redesign) save(needed workarounds) error {
	r.saveMu.Lock()
	defer r.saveMu.Unlock()
	if r.read() == needed {
		return nil
	}
	r.mu.Lock()
	r.learned = needed
	r.mu.Unlock()
	return r.journal.SaveValue(workaroundsName, needed)
}

func (r *redesign) noteSnapshot(snapshot *page.Snapshot, log zerolog.Logger) {
	// An empty textarea may be a stand-in.
	if snapshot.Editors != 1 || snapshot.Textarea && !snapshot.HasDraft() {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	parts := slices.Clone(snapshot.Guessed)
	// Send shows only some of the time.
	if !snapshot.SendEnabled && slices.Contains(r.guessed, "send") && !slices.Contains(parts, "send") {
		parts = append(parts, "send")
	}
	// Plain sends do not need Stop, and doctor cannot see it without sending.
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "stop" })
	if len(parts) > 0 && len(r.guessed) == 0 {
		log.Warn().Strs("parts", parts).Msg("the selectors do not fit the page, so its controls are found by what they do; run: chatgpt-web2api doctor --fix")
	}
	r.guessed, r.redesigned = parts, snapshot.Redesigned || r.redesigned && !snapshot.SendEnabled
}

// Drift implements bridge.Browser.
func (b *Browser) Drift() engine.Drift {
	drift, r := overrideState(b.env.kit), &b.env.redesign
	r.mu.Lock()
	defer r.mu.Unlock()
	drift.Guessed, drift.Learned, drift.Redesigned = r.guessed, r.learned.describe(), r.redesigned || r.learned.Key != ""
	return drift
}

func overrideState(kit *page.Kit) engine.Drift {
	drift := engine.Drift{OverrideFile: kit.OverrideFile()}
	drift.Overridden, drift.OverrideProblem = kit.Override()
	return drift
}
