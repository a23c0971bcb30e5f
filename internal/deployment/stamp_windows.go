package deployment

import "time"

// Windows lets a writer set every time of a file, so no stamp is trusted and each check reads the file.
type stamp struct{}

func stampOf(string) (stamp, time.Time) { return stamp{}, time.Time{} }
