package deployment

import (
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

// Set makes the marker, and reports whether it is news: there was none, or none for condition 6.
func (m Marker) Set(cause halt.Cause) (isNew bool, err error) {
	old := m.Get()
	if old != nil && (cause.Condition != halt.Integrity || old.Condition == halt.Integrity) {
		return false, nil
	}
	data, _ := json.Marshal(cause, jsontext.AllowInvalidUTF8(true)) // a cause always encodes
	if durable.WriteFile(string(m), data, 0o600) == nil {
		return true, nil
	}
	f, err := os.OpenFile(string(m), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return false, err
	}
	defer f.Close()
	_ = f.Sync() // it holds for every process all the same
	return old == nil, nil
}

// Get returns the marker's cause, or nil where there is no marker.
func (m Marker) Get() *halt.Cause {
	info, err := os.Lstat(string(m))
	if os.IsNotExist(err) {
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
