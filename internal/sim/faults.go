package sim

import (
	"context"
	"net/http"
	"time"
)

// Faults are settings that change how the site behaves. A new site has a signed-in, healthy
// account, with the defaults named below and everything else off. Those under "Loading" take
// effect at the next page load, the others at once.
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
	// ChallengeFor answers page loads with that page for this long, counted from
	// the first of them. The page then loads the real one by itself.
	ChallengeFor time.Duration
	// ListLimited answers the list of chats, which every page load asks for, with 429.
	ListLimited bool
	// SocketDown cuts the pages' WebSockets and refuses new ones.
	SocketDown bool
	// CookieLimit, when not 0, makes each temporary chat leave a conv_key_<id>
	// cookie, and answers a page load that brings this many with 431. The real
	// number is 63. Cookies ignore ports, so use a browser of the test's own.
	CookieLimit int
	// ResearchAsksFirst answers deep research in a new chat with
	// [ResearchQuestion], and starts no job.
	ResearchAsksFirst bool
	// Workspace makes every backend call need the ChatGPT-Account-Id header.
	Workspace bool
	// TreeNotFound answers the tree form and the batch route with 404.
	TreeNotFound bool
	// Refuse sees every request except those for static files and sockets, and may answer it
	// instead of the site. It may block, and may call the Site.
	Refuse func(*http.Request) *Refusal `json:"-"`

	// Loading.

	// MountDelay is how long a stand-in textarea shows before the real page.
	MountDelay time.Duration
	// MountOnTouch starts MountDelay only when the stand-in is focused or clicked.
	// Layout B has no stand-in.
	MountOnTouch bool
	// StallUntilReload keeps the first page that a tab loads from ever mounting.
	StallUntilReload bool
	// StandInQueuesEnter sends the stand-in's text once the editor has mounted, if
	// Enter was pressed in it.
	StandInQueuesEnter bool
	// HydrateDelay is how long after the editor mounts a press of Send does nothing.
	HydrateDelay time.Duration
	// SendDecoy adds a disabled Send button outside any form.
	SendDecoy bool
	// HiddenComposer adds a working composer form of zero size, with an old draft.
	HiddenComposer bool
	// HomeReopensChat shows the latest chat when a tab's first page is the home
	// page. Loading the home page again gives a new chat.
	HomeReopensChat bool
	// ServiceWorker installs a service worker, which then makes the page's POSTs.
	ServiceWorker bool
	// ControlsDelay is how long after the editor the picker and file inputs mount.
	ControlsDelay time.Duration
	// SwitchDelay is how long after the editor the Chat/Work switch mounts.
	SwitchDelay time.Duration
	// Work opens new chats in Work mode.
	Work bool
	// ProjectRedirect sends a project's home and chats to the home page.
	ProjectRedirect bool
	// ColdHomeFails shows only a "Try again" button that does nothing, when a project's or GPT's
	// home is loaded by its URL. With RouterDeaf, a popstate event only replaces the editor.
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
	// KeepDrafts saves unsent text in localStorage as it is typed, and erases it
	// when the composer is emptied. The next visit to that chat or home page, in any
	// tab, restores it after DraftDelay. A failed send's text returns to the composer.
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
	// Redesign rebuilds the page with other tags, roles, controls and decoys, and
	// PickerRedesign does so for the model picker. Either works without the other.
	// Do not change one after setting it.
	Redesign       *Redesign
	PickerRedesign *PickerRedesign
	// StaticPage, if set, is the HTML that every page's address serves in place of
	// the app. The backend still works. The page can load nothing from other hosts.
	StaticPage string `json:"-"`

	// Composer.

	// SendDelay is the time from entering text until Send is enabled. Default 50 ms.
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
	// RejectPaste makes the editor ignore pastes. With RejectInsertHTML, it takes
	// only typed text, such as that of Input.insertText.
	RejectPaste bool
	// Addresses says what layout C's editor makes of web addresses, AddressDelay
	// after they land. The whole draft then loses its literal mark, and is sent as
	// Markdown.
	Addresses    AddressForm
	AddressDelay time.Duration
	// CollapseAt is how many characters of a prompt its bubble shows before "Show more". Default
	// 10,000. The bubble always renders Markdown, so its syntax is not shown.
	CollapseAt int

	// Sending.

	// FirstPressPrepares makes a page's first press of Send do nothing but the
	// prepare request.
	FirstPressPrepares bool
	// PrepareOnPress makes sentinel and prepare requests between a press and its
	// send. The prepare request holds the start of the prompt.
	PrepareOnPress bool
	// FreezeFor blocks the page for this long at a press, with the text showing.
	FreezeFor time.Duration
	// SendAfter is the time from a press to its send. The text shows until then,
	// unless ClearAtPress is set.
	SendAfter    time.Duration
	ClearAtPress bool
	// QueuePresses sends once for every press, each time with a new message id,
	// and one turn after the other. Without it, a press is ignored while another waits.
	QueuePresses bool
	// SendPath replaces /backend-api/f/conversation, for the send and its prepare request.
	SendPath string
	// SteerTurn sends a message to /f/steer_turn while an answer is running. A
	// queued press then does not wait for that answer's end.
	SteerTurn bool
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

	// Interruptions. A dialog covers the page and blocks sending until its fault
	// is turned off or it is dismissed.

	RateLimitDialog bool
	// RateLimitInPicker opens the rate-limit dialog when the picker opens.
	RateLimitInPicker bool
	AccountWarning    bool
	SessionExpired    bool
	// Announcement is a harmless modal that closes on Escape.
	Announcement bool
	// Dialog opens on every page, DialogDelay after the editor mounts. With
	// DialogOnTyping, the delay starts when text first lands in the editor.
	Dialog         DialogKind
	DialogDelay    time.Duration
	DialogOnTyping bool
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
	// ThinkPill is an account with no menu, and a toggle in its place. In layout C
	// the toggle is a plain button with a pressed state.
	EffortRowsOnly, ThinkPill bool
	// ChoiceTakenBack undoes a choice as the menu closes.
	ChoiceTakenBack bool
	// OlderModels moves every version except the latest into a submenu.
	OlderModels bool
	// AdvancedOpen opens layout B's menu at its Model and Effort submenus. It has
	// no slider, and its "Advanced" row hides them and shows them again. It stays
	// open when a model is chosen.
	AdvancedOpen bool
	// DefaultRow adds a "Default" row, which stands for the latest version and is
	// checked in its place until another row is chosen.
	DefaultRow bool
	// TwoRows gives the latest version a second row, which alone has its Pro tier.
	// SixEfforts adds the tier "Low" (effort min) to that version. Both need a page load.
	TwoRows, SixEfforts bool
	// OtherTrigger opens the picker from a menu button without the usual marks.
	// No source records its markup, so that is our own guess.
	OtherTrigger bool
	// AddressResetsEffort makes ?model= choose that model's lowest effort, and
	// store it on the account.
	AddressResetsEffort bool
	// ChatKeepsModel opens a saved chat's picker at the model of its last answer,
	// and not at the account's last choice.
	ChatKeepsModel bool

	// Uploads.

	// Upload runs while a file is being uploaded. It may block until ctx ends;
	// an error fails the upload.
	Upload func(ctx context.Context, name string) error `json:"-"`
	// BusyDelay is the time from showing an upload's chip until its busy sign shows.
	BusyDelay time.Duration
	// RenameUploads turns report.md into report(1).md in mid-upload, as the site
	// does anyway with a name that the account has used.
	RenameUploads bool
}

// AddressForm is what an editor turns a web address into.
type AddressForm string

// The forms.
const (
	// AddressLink is a link whose text is the address.
	AddressLink AddressForm = "link"
	// AddressChip cannot be edited, and shows only the host's name.
	AddressChip AddressForm = "chip"
)

// DialogKind is a dialog that the site opens by itself.
type DialogKind string

// The kinds. Each has a button that accepts something, which has the focus and
// shows in [Site.Presses]. An announcement names [AnnouncedModel].
const (
	// DialogEscape is an announcement that only Escape closes.
	DialogEscape DialogKind = "escape"
	// DialogClose is an announcement that ignores Escape, and has a close control.
	DialogClose DialogKind = "close"
	// DialogConsent asks for agreement to new terms. Escape, its close control and
	// its overlay all dismiss it, which shows in [Site.Presses] too.
	DialogConsent DialogKind = "consent"
)

// Words of the site that tests look for.
const (
	// AnnouncedModel is in an announcement's heading, in every language.
	AnnouncedModel = "GPT-7"
	// ResearchQuestion is the answer under Faults.ResearchAsksFirst.
	ResearchQuestion = "Before I start: which years should the report cover?"
)

// Misdirect lists wrong values for the page to put in its send request. Zero fields change nothing.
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

// TooManyRequests is the site's rate limit reply. If retryAfter is 0, it has no Retry-After header.
func TooManyRequests(retryAfter time.Duration) *Refusal {
	return &Refusal{Status: http.StatusTooManyRequests, Body: `{"detail":"Too many requests"}`, RetryAfter: retryAfter}
}

func defaultFaults() Faults {
	return Faults{Language: "en", SendDelay: 50 * time.Millisecond, CollapseAt: 10_000, PollEvery: 5 * time.Second}
}
