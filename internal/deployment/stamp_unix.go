//go:build unix

package deployment

import (
	"time"

	"golang.org/x/sys/unix"
)

// A stamp changes whenever its file does. It rests on the inode's change time,
// which, unlike the modification time, a writer cannot set back.
type stamp struct {
	inode   uint64
	size    int64
	changed unix.Timespec
}

func stampOf(path string) (stamp, time.Time) {
	var st unix.Stat_t
	if unix.Stat(path, &st) != nil {
		return stamp{}, time.Time{}
	}
	return stamp{inode: st.Ino, size: st.Size, changed: st.Ctim}, time.Unix(st.Ctim.Unix())
}
