package bundle

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"chatgpt-web2api/internal/turn"
)

// chat is a conversation's turns.
type chat []turn.Turn

// send adds a turn that ends with the status, and describes what it carried.
func (c *chat) send(s *Selection, status turn.Status) string {
	message := s.Message(KnownAfter(*c))
	t := turn.Turn{Status: status, Carried: message.Carried, Times: turn.Times{Sending: time.Unix(int64(len(*c)+1), 0)}}
	var paths []string
	for _, file := range message.Carried.Files {
		paths = append(paths, file.Path)
	}
	for _, file := range message.Attached {
		t.Uploads = append(t.Uploads, turn.File{Name: file.Name})
	}
	*c = append(chat{t}, *c...)
	return fmt.Sprint(paths, " removed ", message.Carried.Removed)
}

func TestOnlyFilesThatAreGoneAreCalledRemoved(t *testing.T) {
	root, c := write(t, t.TempDir(), tree{"p/a": "a", "p/b": "b", "p/c": "c", "p/sub/d": "d", "q/e": "e"}), chat{}
	same(t, "first", c.send(choose(t, root, "."), turn.Completed), "[p/a p/b p/c p/sub/d q/e] removed []")
	same(t, "fewer are chosen", c.send(choose(t, root, "p", "!b"), turn.Completed), "[] removed []")
	same(t, "another project", c.send(choose(t, write(t, t.TempDir(), tree{"z": "z"}), "."), turn.Completed), "[z] removed []")
	check(t, os.RemoveAll(filepath.Join(root, "p", "sub")))
	check(t, os.Remove(filepath.Join(root, "p", "c")))
	same(t, "as a shell expands p/*", c.send(choose(t, root, "p/a", "p/b"), turn.Unknown), "[p/a p/b] removed [p/c p/sub/d]")
	same(t, "after a turn in doubt", c.send(choose(t, root, "."), turn.Completed), "[p/a p/b] removed [p/c p/sub/d]")
	same(t, "said once", c.send(choose(t, root, "."), turn.Completed), "[] removed []")
	same(t, "restored", c.send(choose(t, write(t, root, tree{"p/c": "c"}), "."), turn.Completed), "[p/c] removed []")
}

func TestAVersionInDoubtIsSentAgain(t *testing.T) {
	for _, status := range []turn.Status{turn.Failed, turn.Cancelled, turn.Unknown} {
		root, c := t.TempDir(), chat{}
		c.send(choose(t, write(t, root, tree{"a": "1", "b": "1"}), "."), turn.Completed)
		c.send(choose(t, write(t, root, tree{"a": "2"}), "."), status)
		same(t, "an edit undone after "+string(status), c.send(choose(t, write(t, root, tree{"a": "1"}), "."), turn.Completed), "[a] removed []")
		c = append(c, turn.Turn{Damaged: true})
		same(t, "after an unreadable turn", c.send(choose(t, root, "."), turn.Completed), "[a b] removed []")
	}

	root, c := write(t, t.TempDir(), tree{"a/main.go": "a", "b/main.go": "b"}), chat{}
	c.send(choose(t, root, "a/main.go"), turn.Completed)
	same(t, "the same attachment", c.send(choose(t, root, "a/main.go"), turn.Completed), "[] removed []")
	c.send(choose(t, root, "b/main.go"), turn.Completed)
	same(t, "after another with its name", c.send(choose(t, root, "a/main.go"), turn.Completed), "[a/main.go] removed []")
}
