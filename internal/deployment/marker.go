package deployment

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/vion-runtime/vion/halt"
	"github.com/vion-runtime/vion/internal/durable"
)

// A Marker is a file that holds a HALT without the ledger. Its presence is what
// counts, so it works on a disk that has no room for its content.
type Marker string

// Halt is the marker that stops every process. It stays until the owner restarts.
func (d *Deployment) Halt() Marker { return Marker(d.Own("HALT")) }

// Alarm is the marker of a HALT that is in no outbox and that the owner has not been told of.
func (d *Deployment) Alarm() Marker { return Marker(d.Own("ALARM")) }

// Set makes the marker, and reports whether it is new.
func (m Marker) Set(cause halt.Cause) (isNew bool, err error) {
	f, err := os.OpenFile(string(m), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer f.Close()
	// The marker holds from here on, whatever else fails: the rest only explains it.
	data, _ := json.Marshal(cause, jsontext.AllowInvalidUTF8(true))
	if durable.WriteFile(string(m), data, 0o600) != nil {
		_ = f.Sync()
	}
	return true, nil
}

// Get returns the marker's cause, or nil where there is no marker.
func (m Marker) Get() *halt.Cause {
	info, err := os.Lstat(string(m))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	cause := halt.Cause{Reason: "A HALT marker was set.", Time: time.Now().UTC()}
	if err == nil && info.Mode().IsRegular() && info.Size() < 64<<10 {
		var stored halt.Cause
		if data, err := os.ReadFile(string(m)); err == nil && json.Unmarshal(data, &stored) == nil && stored.Condition >= 0 && stored.Condition <= halt.Integrity {
			cause = stored
		}
	}
	return &cause
}

// Clear removes the marker.
func (m Marker) Clear() error { return durable.Remove(string(m)) }
