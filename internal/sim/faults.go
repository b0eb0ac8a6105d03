package sim

import (
	"context"
	"net/http"
	"time"
)

// Faults are the site's switches. A new site has a signed-in, healthy account,
// with the defaults named below and everything else off. Switches under
// "Loading" take effect at the next page load, the others at once.
type Faults struct {
	// Sign-in and backend.

	// SignedOut gives a session with no token and a page with Log in buttons,
	// whose composer works and sends by another route. Open pages keep their
	// look and get 401; signed-out pages reload when it is switched off.
	SignedOut bool
	// SignInPage is where a page that is loaded while signed out redirects, if set.
	SignInPage string
	// Challenge answers pages and requests with a human-verification page,
	// which clears by itself when this is switched off.
	Challenge bool
	// Workspace makes every backend call need the ChatGPT-Account-Id header.
	Workspace bool
	// TreeNotFound answers the tree form and the batch route with 404.
	TreeNotFound bool
	// Refuse sees every request but those for static files and sockets, and may
	// answer it in the site's place. It may block, and may call the Site.
	Refuse func(*http.Request) *Refusal `json:"-"`

	// Loading.

	// MountDelay is how long a stand-in textarea shows before the real page.
	MountDelay time.Duration
	// ControlsDelay is how long after the editor the picker and file inputs mount.
	ControlsDelay time.Duration
	// SwitchDelay is how long after the editor the Chat/Work switch mounts.
	SwitchDelay time.Duration
	// Work opens new chats in Work mode.
	Work bool
	// ProjectRedirect sends a project's home and chats to the home page.
	ProjectRedirect bool
	// ColdHomeFails shows only a dead "Try again" for a project's or GPT's home that
	// is loaded by its address. With RouterDeaf a popstate only replaces the editor.
	ColdHomeFails, RouterDeaf bool
	// RewriteDelay is the time between the two rewrites of a project chat's
	// address opened as /c/<id>. A click on Send between them is lost.
	RewriteDelay time.Duration
	// LoadFailure shows "Could not load this ChatGPT conversation".
	LoadFailure bool
	// ClashingGlobals declares page globals under names that scripts often use.
	ClashingGlobals bool
	// Decoys adds a kept inactive page with its own composer and turns, an
	// editable code block, a writing block, an edit form, and a stray Log in.
	Decoys bool
	// Draft is restored into the composer, DraftDelay after it mounts.
	Draft      string
	DraftDelay time.Duration
	// KeepDrafts saves unsent text in the browser, restores it on the next visit
	// to that address, and puts the text of a failed send back in the composer.
	KeepDrafts bool
	// TemporaryIgnored leaves ?temporary-chat=true in the address without effect.
	TemporaryIgnored bool
	// TemporaryIntro opens a temporary chat behind its introduction dialog.
	TemporaryIntro bool
	// Language is the interface language: "en" (the default), "zh" or "ja".
	Language string
	// MutateSeed, when not 0, renames ids, test ids, classes and data-
	// attributes, adds wrappers, and puts labels in an unknown language.
	MutateSeed uint32

	// Composer.

	// SendDelay is how long after text lands Send is enabled. Default 50 ms.
	SendDelay time.Duration
	// DeadSend makes Send and Enter do nothing.
	DeadSend bool
	// MoveCharacters makes the editor move a few characters near position
	// 100,000, keeping the length.
	MoveCharacters bool
	// MarkNotEnough escapes even literal-paste text in layout C.
	MarkNotEnough bool
	// RejectInsertHTML makes the editor drop whatever insertHTML puts in it.
	RejectInsertHTML bool
	// CollapseAt is how many characters of a prompt its bubble shows before
	// "Show more". Default 10,000. The bubble always renders Markdown away.
	CollapseAt int

	// Sending.

	// RepeatPost makes the page abort its first POST once the site has it, and
	// post the same message again.
	RepeatPost bool
	// Misdirect alters the request while the page looks right.
	Misdirect Misdirect
	// ProvisionalFor keeps a new chat's provisional id in the address this long
	// after the real one is known.
	ProvisionalFor time.Duration
	// PollEvery is the page's interval when it has no live stream. Default 5 s.
	PollEvery time.Duration

	// Interruptions. A dialog covers the page and blocks sending until its switch
	// is turned off or it is dismissed.

	RateLimitDialog bool
	// RateLimitInPicker opens the rate-limit dialog when the picker opens.
	RateLimitInPicker bool
	AccountWarning    bool
	SessionExpired    bool
	// Announcement is a harmless modal that closes on Escape.
	Announcement bool
	// ConversationFull shows the maximum-length notice in every saved chat.
	ConversationFull bool
	// Alert opens a JavaScript alert with this text, once for each value.
	Alert string

	// Picker. Tiers are named in English: "Medium", "Extra High", "Pro".

	// LockedTiers stay on the slider as an upsell and cannot be chosen.
	LockedTiers []string
	// UsedUpTiers leave the slider and show as disabled rows with a reset time.
	UsedUpTiers []string
	// EffortRowsOnly is layout B's first menu: the tiers as rows, and no models.
	// ThinkPill is that layout's accounts with no menu, and a toggle in its place.
	EffortRowsOnly, ThinkPill bool
	// ChoiceTakenBack undoes a choice as the menu closes.
	ChoiceTakenBack bool

	// Uploads.

	// Upload runs while a file is being uploaded. It may block until ctx ends;
	// an error fails the upload.
	Upload func(ctx context.Context, name string) error `json:"-"`
	// BusyDelay is how long after its chip an upload's busy sign shows.
	BusyDelay time.Duration
	// RenameUploads turns report.md into report(1).md in mid-upload, as the site
	// does anyway with a name that the account has used.
	RenameUploads bool
}

// Misdirect lists what the page's send says in place of the truth. Zero fields
// change nothing.
type Misdirect struct {
	Conversation, Project, Model, Effort string
	// Prefix is joined to the front of the text, and CutAt cuts the text short.
	Prefix string
	CutAt  int
	// DropFiles leaves the attachments out, and DropProject the project.
	DropFiles, DropProject bool
	// UnknownShape wraps the body in a form that no source describes. The site
	// still understands it.
	UnknownShape bool
}

// Refusal is an HTTP answer in place of the ordinary one.
type Refusal struct {
	Status int
	// Body is sent as HTML if it starts with "<", and otherwise as JSON.
	Body       string
	RetryAfter time.Duration
}

// TooManyRequests is the site's throttle. A retryAfter of 0 sends no such header.
func TooManyRequests(retryAfter time.Duration) *Refusal {
	return &Refusal{Status: http.StatusTooManyRequests, Body: `{"detail":"Too many requests"}`, RetryAfter: retryAfter}
}

func defaultFaults() Faults {
	return Faults{Language: "en", SendDelay: 50 * time.Millisecond, CollapseAt: 10_000, PollEvery: 5 * time.Second}
}
