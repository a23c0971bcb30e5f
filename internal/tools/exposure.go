package tools

import (
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/subject"
)

// personalFolders lie in the home folder. A sync client may add a space and an account to the name.
var personalFolders = []string{
	"documents", "desktop", "downloads", "pictures", "photos", "movies", "videos", "mail", ".thunderbird", "dropbox", "onedrive",
	"google drive", "nextcloud", "library/mail", "library/messages", "library/calendars", "library/cloudstorage", "library/mobile documents",
}

// markByName marks what a tool's name, with its server's, says of the data that it brings in or puts out.
func (c *call) markByName(t tool) {
	about := subject.Of(c.action.Tool)
	if !t.served {
		about &^= subject.Service // linear_fit is no tracker
	}
	if about == 0 {
		return
	}
	var in, out effect.Marks
	if about&(subject.People|subject.Detail|subject.Store) != 0 {
		in = effect.Personal
	}
	if about&(subject.Service|subject.Thread) != 0 {
		if out = effect.Outward; about&(subject.Thread|subject.Page) != 0 {
			in |= effect.Untrusted
		}
	}
	for i := range c.effects {
		switch e := &c.effects[i]; {
		case e.Marks&(effect.Workspace|effect.Temporary|effect.Outside) != 0:
		case e.Verb == effect.Read:
			e.Marks |= in
		case e.Verb&(effect.Write|effect.Send) != 0, e.Verb == effect.Execute && c.args.has("body", "text", "comment", "content", "message"):
			e.Marks |= out
		case e.Verb == effect.Execute: // the name has no verb that is known, and may well return data
			e.Marks |= in
		}
	}
}

// markByPlace marks a read of the owner's own files.
func (c *call) markByPlace(e *effect.Effect) {
	if e.Verb != effect.Read || !e.Marks.Has(effect.Outside) || c.facts == nil {
		return
	}
	places := c.facts.Places()
	if places == nil {
		return
	}
	rest, atHome := strings.CutPrefix(strings.ToLower(e.Target), strings.ToLower(places.Home)+"/")
	if atHome && slices.ContainsFunc(personalFolders, func(folder string) bool {
		after, found := strings.CutPrefix(rest, folder)
		return found && (after == "" || after[0] == '/' || after[0] == ' ')
	}) {
		e.Marks |= effect.Personal
	}
}
