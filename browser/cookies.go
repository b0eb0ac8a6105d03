package browser

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-rod/rod/lib/proto"

	"chatgpt-web2api/internal/bridge"
	"chatgpt-web2api/internal/chatgpt"
	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/turn"
)

// Each temporary chat leaves a cookie for a month. With about 63 of them, the site refuses every page load.
const (
	temporaryCookiePrefix = "conv_key_"
	ownCookiesName        = "temporary_cookies"
)

var errTooManyCookies = withNext(errcode.NavigationFailed.Errorf("the site answered the page load with HTTP 431, because the browser sends too many cookies"),
	"In the daemon's browser, delete the site's cookies whose names begin with "+temporaryCookiePrefix+
		" (press F12, then Application, then Cookies). Each temporary chat leaves one. You stay signed in.")

// temporaryCookies removes the cookies of our own temporary chats once those have ended. It never
// touches another cookie. The rest of the name is thought to be the conversation's id. In case it
// is not, the one cookie that appears during a temporary chat's first turn is recorded as ours too.
type temporaryCookies struct {
	journal bridge.Journal
	// mu serializes the changes to the stored record.
	mu sync.Mutex
}

func listTemporaryCookies(t *tab) ([]*proto.NetworkCookie, error) {
	var all proto.NetworkGetCookiesResult
	err := t.callBriefly(proto.NetworkGetCookies{Urls: []string{t.env.config.SiteURL + "/"}}, &all)
	return slices.DeleteFunc(all.Cookies, func(cookie *proto.NetworkCookie) bool { return !strings.HasPrefix(cookie.Name, temporaryCookiePrefix) }), err
}

// noteNew records the cookie that a tab's temporary chat has added to those from before it.
func (c *temporaryCookies) noteNew(t *tab, before []*proto.NetworkCookie) error {
	added, err := listTemporaryCookies(t)
	added = slices.DeleteFunc(added, func(cookie *proto.NetworkCookie) bool {
		return slices.ContainsFunc(before, func(old *proto.NetworkCookie) bool { return old.Name == cookie.Name })
	})
	// Of two, one may be the user's.
	if err != nil || len(added) != 1 {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	tabs := map[string]string{}
	if err := c.journal.LoadValue(ownCookiesName, &tabs); err != nil {
		return err
	}
	tabs[added[0].Name] = t.id()
	return c.journal.SaveValue(ownCookiesName, tabs)
}

// removeEnded deletes the cookies whose chats have lost their tabs. Any tab of ours can do it.
func (c *temporaryCookies) removeEnded(t *tab) error {
	if t == nil || t.gone() {
		return nil
	}
	cookies, err := listTemporaryCookies(t)
	if err != nil || len(cookies) == 0 {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	recorded := map[string]string{}
	var targets proto.TargetGetTargetsResult
	if err := errors.Join(c.journal.LoadValue(ownCookiesName, &recorded), t.conn.ask(proto.TargetGetTargets{}, &targets)); err != nil {
		return err
	}
	kept := map[string]string{}
	for _, cookie := range cookies {
		tabID, err := c.tabOf(cookie.Name, recorded)
		switch {
		case err != nil:
			return err
		case tabID == "":
		case slices.ContainsFunc(targets.TargetInfos, func(info *proto.TargetTargetInfo) bool { return string(info.TargetID) == tabID }):
			kept[cookie.Name] = tabID
		default:
			if err := t.callBriefly(proto.NetworkDeleteCookies{Name: cookie.Name, Domain: cookie.Domain, Path: cookie.Path}, nil); err != nil {
				return err
			}
		}
	}
	if maps.Equal(kept, recorded) {
		return nil
	}
	return c.journal.SaveValue(ownCookiesName, kept)
}

// tabOf returns the tab that had a cookie's chat, or "" if the chat was not ours.
func (c *temporaryCookies) tabOf(name string, recorded map[string]string) (string, error) {
	id := strings.TrimPrefix(name, temporaryCookiePrefix)
	if tabID := recorded[name]; tabID != "" || !chatgpt.IsUUID(id) {
		return tabID, nil
	}
	turns, err := c.journal.Turns(turn.Query{ConversationID: id, MaybeSent: true, Limit: 1})
	if len(turns) == 0 || !turns[0].Options.Temporary {
		return "", err
	}
	return turns[0].TabID, err
}
