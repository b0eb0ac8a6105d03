package browser

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/turn"
)

const userChoiceName = "user_choice"

// userChoice keeps the user's own choice of model while a turn of ours has displaced it.
// The site stores the picker's last setting on the account, so without this one request
// for Pro would send every later new chat to Pro, ours and the user's.
type userChoice struct {
	journal bridge.Journal
	// picker lets one tab at a time use the picker.
	picker *semaphore.Weighted
	// waitingTurns counts the turns that have named a model and have not sent yet.
	waitingTurns atomic.Int32

	mu     sync.Mutex
	stored storedChoice
	// restoredAt is when the choice was last put back. A page from before then may show ours.
	restoredAt time.Time
	// changes counts our changes for a turn, and last names the latest.
	changes int
	last    string
}

// storedChoice outlives the daemon.
type storedChoice struct {
	Displaced bool           `json:"displaced"`
	User      pickerPosition `json:"user"`
	// Ours are the positions that we have set since. Any other that a new chat shows is a newer choice of the user's.
	Ours []pickerPosition `json:"ours,omitempty"`
	// Changing is set while we work the picker. After a crash there, any position may be ours.
	Changing bool `json:"changing,omitempty"`
}

func (u *userChoice) load(journal bridge.Journal) error {
	u.journal, u.picker = journal, semaphore.NewWeighted(1)
	return journal.LoadValue(userChoiceName, &u.stored)
}

func (u *userChoice) lockPicker(ctx context.Context) (unlock func(), err error) {
	if err := u.picker.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	return func() { u.picker.Release(1) }, nil
}

func (u *userChoice) read() storedChoice {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.stored
}

// save needs the lock on the picker.
func (u *userChoice) save(stored storedChoice) error {
	u.mu.Lock()
	u.stored = stored
	u.mu.Unlock()
	return u.journal.SaveValue(userChoiceName, stored)
}

func (u *userChoice) isDisplaced() bool { return u.read().Displaced }

func (u *userChoice) changeCount() (changes int, last string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.changes, u.last
}

// beforeChange stores the user's choice before we first change it. shown is what the
// composer's picker shows, if that is known. Only a new chat that has just been loaded shows
// the account's choice: a conversation may show its own, and an older page an earlier one.
func (u *userChoice) beforeChange(ctx context.Context, c *composer, shown *pickerPosition) error {
	stored := u.read()
	switch {
	case c.draft.Options.Mode == turn.ModeWork:
		// Work has a picker of its own.
		return nil
	case stored.Displaced:
	case shown != nil && c.loaded && c.place.ConversationID == "" && c.model.addressSlug(c.draft.Choice) == "":
		stored = storedChoice{User: *shown}
	default:
		position, err := c.model.readUserChoice(ctx)
		if err != nil {
			c.env.log.Warn().Err(err).Msg("the user's own choice of model could not be read in a new chat")
			if shown == nil || ctx.Err() != nil {
				return context.Cause(ctx)
			}
			position = *shown
		}
		stored = storedChoice{User: position}
	}
	stored.Displaced, stored.Changing = true, true
	return u.save(stored)
}

// afterChange records where we have left the picker, and for which choice.
func (u *userChoice) afterChange(position pickerPosition, name string) error {
	u.mu.Lock()
	u.changes, u.last = u.changes+1, name
	u.mu.Unlock()
	stored := u.read()
	if !stored.Displaced {
		return nil
	}
	if stored.Changing = false; !slices.ContainsFunc(stored.Ours, position.equal) {
		stored.Ours = append(slices.Clip(stored.Ours), position)
	}
	return u.save(stored)
}

// noteRestored is called once a tab has put the user's choice back on the account.
func (u *userChoice) noteRestored() error {
	u.mu.Lock()
	u.restoredAt = time.Now()
	u.mu.Unlock()
	stored := u.read()
	stored.Displaced, stored.Changing = false, false
	return u.save(stored)
}

// mayShowOurs reports whether a page's picker may show our choice, and not the user's or the conversation's.
func (u *userChoice) mayShowOurs(c *composer) bool {
	doc := c.tab.document()
	if c.draft.Options.Mode == turn.ModeWork || doc.picked.name == turn.AutoModel || c.place.ConversationID != "" && !c.loaded {
		return false
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.stored.Displaced || doc.loadedAt.Before(u.restoredAt)
}

// usesPicker reports whether chooseModel may open the picker.
func (c *composer) usesPicker() bool {
	return len(c.draft.Choice.Settings) > 0 || c.draft.Choice.Slug != "" || c.env.userChoice.mayShowOurs(c)
}

// showUserChoice is chooseModel for auto. It moves a picker that shows our choice back to the user's.
func (c *composer) showUserChoice(ctx context.Context) error {
	if !c.env.userChoice.mayShowOurs(c) {
		return nil
	}
	stored := c.env.userChoice.read()
	err := c.inPicker(ctx, "put back your own choice of model", func(ctx context.Context, m *menu) error {
		now, err := m.position(ctx)
		if err != nil || now.equal(stored.User) || !stored.Changing && !slices.ContainsFunc(stored.Ours, now.equal) {
			return err
		}
		return m.moveTo(ctx, stored.User)
	})
	if err == nil {
		c.tab.with(func(doc *document) { doc.picked = picked{name: turn.AutoModel} })
	}
	return err
}
