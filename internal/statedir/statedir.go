// Package statedir keeps the state folder private, lets one daemon hold it, and tells clients where that daemon is.
package statedir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"chatgpt-web2api/internal/atomicfile"
)

const (
	lockName    = "daemon.lock"
	addressName = "daemon.json"
)

// ErrLocked means that a running daemon holds the folder.
var ErrLocked = errors.New("another chatgpt-web2api daemon is running")

// PIDHeader is the header of GET /health that tells which daemon has the port.
const PIDHeader = "X-Daemon-Pid"

// Address is where the running daemon listens.
type Address struct {
	PID   int    `json:"pid"`
	REST  string `json:"rest"`
	MCP   string `json:"mcp"`
	Inbox string `json:"inbox,omitempty"`
	// Simulated is set for the demo.
	Simulated bool `json:"simulated,omitempty"`
	// Browser is empty for a daemon of an older release.
	Browser Browser `json:"browser,omitzero"`
}

// Browser is the daemon's browser settings, so that other commands look for the same browser.
type Browser struct {
	Port        int    `json:"cdp_port"`
	PortIsGiven bool   `json:"cdp_port_given"`
	Profile     string `json:"user_data_dir"`
}

// Lock makes dir a folder that only the user can open, and takes it for this daemon. The system drops the lock
// if the process dies. release also removes the address file, and may be called again.
func Lock(dir string) (release func() error, err error) {
	if err := MakePrivate(dir); err != nil {
		return nil, fmt.Errorf("state folder %s: %w", dir, err)
	}
	lock := flock.New(filepath.Join(dir, lockName), flock.SetPermissions(0o600))
	held, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("locking the state folder %s: %w", dir, err)
	}
	if !held {
		return nil, fmt.Errorf("%w on the state folder %s", ErrLocked, dir)
	}
	// An address that is here now was left by a crash.
	if err := removeAddress(dir); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return sync.OnceValue(func() error { return errors.Join(removeAddress(dir), lock.Unlock()) }), nil
}

// MakePrivate makes dir a folder that only the user can open. On Windows a folder takes its parent's access list.
func MakePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	switch {
	case err != nil:
		return err
	case info.Mode()&fs.ModeSticky != 0:
		// Making a shared folder such as /tmp private would lock other users out of it.
		return errors.New("it is shared between users; set state_dir to a folder of your own")
	case info.Mode().Perm() != 0o700:
		return os.Chmod(dir, 0o700)
	}
	return nil
}

func removeAddress(dir string) error {
	for deadline := time.Now().Add(time.Second); ; time.Sleep(5 * time.Millisecond) {
		err := os.Remove(filepath.Join(dir, addressName))
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		// Windows will not delete a file while a client is reading it.
		if runtime.GOOS != "windows" || time.Now().After(deadline) {
			return err
		}
	}
}

// WriteAddress publishes the address in one step, so that a reader never sees part of it.
func WriteAddress(dir string, a Address) error {
	data, err := json.Marshal(a)
	if err == nil {
		err = atomicfile.Write(filepath.Join(dir, addressName), append(data, '\n'), time.Time{})
	}
	if err != nil {
		return fmt.Errorf("writing the daemon's address: %w", err)
	}
	return nil
}

// ReadAddress returns the published address, or an error that is fs.ErrNotExist when there is none. A daemon
// that was killed leaves its address behind, so only an answer from it proves that one is running.
func ReadAddress(dir string) (Address, error) {
	name := filepath.Join(dir, addressName)
	data, err := os.ReadFile(name)
	if err != nil {
		return Address{}, fmt.Errorf("reading the daemon's address: %w", err)
	}
	var a Address
	if err := json.Unmarshal(data, &a); err != nil {
		return Address{}, fmt.Errorf("reading the daemon's address in %s: %w", name, err)
	}
	return a, nil
}

// PrivateSince returns when a daemon published its address in dir. It fails unless dir is a real folder, not a
// link, that only this user can open.
func PrivateSince(dir string) (time.Time, error) {
	info, err := os.Lstat(dir)
	if err != nil {
		return time.Time{}, err
	}
	if !info.IsDir() || !isPrivate(info) {
		return time.Time{}, fmt.Errorf("%s is not a private folder of this user", dir)
	}
	if info, err = os.Stat(filepath.Join(dir, addressName)); err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}
