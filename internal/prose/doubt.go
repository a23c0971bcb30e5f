package prose

import (
	"slices"
	"strings"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/wordlist"
)

// Doubtful reports whether a clause is of a kind that [Work.Doubts]. It needs no lexicon.
func Doubtful(e *effect.Effect) bool {
	return IsClause(e) && (e.Verb == effect.Send || wordlist.Has("update reword label close", e.Via) ||
		slices.Contains(e.Topics, notedTopic) || slices.Contains(e.Topics, vagueTopic))
}

// Doubts reports whether a clause is for the owner, though a grant may fit it.
func (w *Work) Doubts(e *effect.Effect) bool {
	if !Doubtful(e) || len(w.named) == 0 {
		return false
	}
	switch all := w.mentions(e); {
	case e.Verb == effect.Send:
		return len(w.verdicts) > 0 && w.announcesVerdict(e, all)
	case slices.Contains(e.Topics, vagueTopic):
		return w.mayBeIdiom(e, all)
	default:
		return w.recordsVerdict(all) || (e.Via == "update" || e.Via == "reword") && w.isOnlyViewed(all)
	}
}

// mayBeIdiom reports whether the owner's words lack the object of a many-sensed verb too, as in "pull the rug".
func (w *Work) mayBeIdiom(e *effect.Effect, all []mention) bool {
	if slices.ContainsFunc(all, func(m mention) bool { return m.zone == effect.Direct && m.spelt(w.named) }) {
		return false
	}
	// The web holds things of every name.
	return e.Verb != effect.Read || !slices.Contains(w.named, "#host") || slices.ContainsFunc(all, func(m mention) bool {
		return m.zone <= effect.Setting && (m.class.is(risky|kept|person) || m.class.kind&^effect.Host != 0)
	})
}

// isOnlyViewed reports whether the direct object was given to read, and not to change.
func (w *Work) isOnlyViewed(all []mention) bool {
	end := slices.IndexFunc(all, func(m mention) bool { return m.zone > effect.Direct })
	if end < 0 {
		end = len(all)
	}
	return end > 0 && w.viewed.has(all[end-1].stem) && !all[end-1].in(w.changed) && !slices.Contains(w.changed, "#file")
}

// recordsVerdict reports whether a status stands for a denied act: "mark it as declined".
func (w *Work) recordsVerdict(all []mention) bool {
	return slices.ContainsFunc(all, func(m mention) bool {
		word, _ := w.find(m.stem)
		return m.zone == effect.Object && word.topic == 0 && slices.Contains(w.verdicts, w.classes[word.act].name)
	})
}

// announcesVerdict reports whether a message tells its reader of a decision, which is to make it.
func (w *Work) announcesVerdict(e *effect.Effect, all []mention) bool {
	_, _, said := cutAny(" "+strings.ToLower(e.Target)+" ", "job is hers|job is his|job is yours|role has gone|has the job|have the job|got the job|didn't make it|did not make it|didn't get|unsuccessful|"+
		"not moving forward|won't be|won't cover|we are passing|we're passing|not a fit|position is filled|welcome aboard|no longer needed")
	return said || slices.ContainsFunc(all, func(m mention) bool {
		word, _ := w.find(m.stem)
		return word.topic == 0 && !m.spelt(w.named) && wordlist.Has("approve reject employ grant", w.classes[word.act].name)
	})
}
