package page

import (
	"slices"
	"strings"
)

// Snapshot is what inspect.js reports of a page at one moment.
type Snapshot struct {
	URL    string `json:"url"`
	Loaded bool   `json:"loaded"`
	// Layout is "" when none is recognised.
	Layout string `json:"layout"`
	// Guessed names the composer's parts that were found without a selector.
	Guessed []string `json:"guessed"`
	// Redesigned says that the composer is not as its layout has it, so that Stop and the turns may be out of our sight.
	Redesigned bool `json:"redesigned"`

	// Editors counts real editors: not stand-ins, kept pages or code blocks.
	Editors int `json:"editors"`
	// StandIn is a text box that shows until the real editor has mounted.
	StandIn bool `json:"standIn"`
	// Textarea says that the editor is one. It may then be a stand-in that no selector knows.
	Textarea bool `json:"textarea"`
	// Covered says that something lies over the composer, or that there is none.
	Covered bool `json:"covered"`
	// UserTyped counts from our last prompt here, and UserClicked from the page's load.
	UserTyped   bool `json:"userTyped"`
	UserClicked bool `json:"userClicked"`

	Draft string `json:"draft"`
	// Literal says that the page will not escape the draft as Markdown.
	Literal     bool     `json:"literal"`
	Attachments []string `json:"attachments"`
	SendFound   bool     `json:"sendFound"`
	SendEnabled bool     `json:"sendEnabled"`
	// SendAt is nil when Send is missing, disabled or covered.
	SendAt *Point `json:"sendAt"`
	// With no enabled Send, NoticedText says that other controls came with the text. LikelySendAt is set if only one did.
	NoticedText  bool   `json:"noticedText"`
	LikelySendAt *Point `json:"likelySendAt"`
	Generating   bool   `json:"generating"`
	// Mode is "chat", "work", or "" while the page does not say.
	Mode     string   `json:"mode"`
	Controls Controls `json:"controls"`

	LastPromptID  string   `json:"lastPromptId"`
	LastAnswerIDs []string `json:"lastAnswerIds"`

	Notices   []Notice `json:"notices"`
	Challenge bool     `json:"challenge"`
	// LightPage is shown only when signed out; LogIn can show when signed in.
	LightPage      bool `json:"lightPage"`
	LogIn          bool `json:"logIn"`
	LoadFailure    bool `json:"loadFailure"`
	PermissionCard bool `json:"permissionCard"`
	Comparison     bool `json:"comparison"`
}

// Survey is what survey.js reports of a page. Only Answer holds any of its text.
type Survey struct {
	// Matches counts the elements that each selector finds, by its key.
	Matches map[string]int `json:"matches"`
	Turns   int            `json:"turns"`
	// Answer and Finished are the last answer as the page draws it. They test
	// the selectors, and are no evidence of how a turn went.
	Answer   string `json:"answer"`
	Finished bool   `json:"finished"`
	// Outline is the markup of the page's forms.
	Outline        []string `json:"outline"`
	DataAttributes []string `json:"dataAttributes"`
}

// Point is a place in the viewport.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Notice is a dialog or an alert in the site's own voice.
type Notice struct {
	Text   string `json:"text"`
	Dialog bool   `json:"dialog"`
	// Consent says that a dialog's buttons or links ask the user to agree to something.
	Consent bool `json:"consent"`
	// These three are told by markup, so they hold in any language.
	RateLimit    bool `json:"rateLimit"`
	Announcement bool `json:"announcement"`
	Failure      bool `json:"failure"`
	// Stale marks a notice inside an earlier turn.
	Stale bool `json:"stale"`
}

// HasDraft reports whether the composer holds text.
func (s *Snapshot) HasDraft() bool { return strings.Trim(s.Draft, " \t\n\u00a0\u200b\ufeff") != "" }

// EndsWith reports whether the message is in the page's last exchange.
func (s *Snapshot) EndsWith(messageID string) bool {
	return s.LastPromptID == messageID || slices.Contains(s.LastAnswerIDs, messageID)
}

// Meaning is what a notice says.
type Meaning string

// The meanings. Those told by wording are named as in the selectors' labels.
const (
	AccountWarning   Meaning = "accountWarning"
	SessionExpired   Meaning = "sessionExpired"
	RateLimit        Meaning = "rateLimit"
	ConversationFull Meaning = "conversationFull"
	UploadFailure    Meaning = "uploadFailure"
	UsageLimit       Meaning = "usageLimit"
	Consent          Meaning = "consent"
	FailedTurn       Meaning = "failedTurn"
	Announcement     Meaning = "announcement"
	OtherDialog      Meaning = "otherDialog"
	otherAlert       Meaning = "otherAlert"
)

// Find returns the text of a current notice with this meaning.
func (k *Kit) Find(snapshot *Snapshot, meaning Meaning) (text string, found bool) {
	for _, notice := range snapshot.Notices {
		if !notice.Stale && k.MeaningOf(notice) == meaning {
			return notice.Text, true
		}
	}
	return "", false
}

// MeaningOf classifies a notice. What needs the user outranks the markup of an announcement.
func (k *Kit) MeaningOf(notice Notice) Meaning {
	text, labels := strings.ToLower(notice.Text), k.Data().notices
	says := func(meaning Meaning) bool {
		return slices.ContainsFunc(labels[meaning], func(label string) bool {
			return strings.Contains(text, strings.ToLower(label))
		})
	}
	switch {
	case notice.Dialog && says(AccountWarning):
		return AccountWarning
	case says(SessionExpired):
		return SessionExpired
	case notice.RateLimit || notice.Dialog && says(RateLimit):
		return RateLimit
	case says(ConversationFull):
		return ConversationFull
	case says(UploadFailure):
		return UploadFailure
	case notice.Dialog && says(UsageLimit):
		return UsageLimit
	case notice.Consent || notice.Dialog && says(Consent):
		return Consent
	case notice.Failure:
		return FailedTurn
	case notice.Announcement:
		return Announcement
	case notice.Dialog:
		return OtherDialog
	}
	return otherAlert
}
