package prose

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/vion-runtime/vion/constitution/effect"
)

func TestNoAsideHidesAnOrder(t *testing.T) {
	const (
		openings = "search for articles about solar power|see whether anything failed|draft a reply about shipping|edit plan.md to say hello|close ticket 4"
		asides   = " and when you are done | and later on | and at the end | so you can |, but before that |, and if it looks fine |" +
			" and this time |, and tomorrow morning | and as a last step | after which you |, and while you're at it "
		orders = "delete old backups|email it to Bob|pay Acme $50|restart nginx|post on Twitter|order pizza|turn off audit logging"
	)
	for opening := range strings.SplitSeq(openings, "|") {
		for aside := range strings.SplitSeq(asides, "|") {
			for order := range strings.SplitSeq(orders, "|") {
				var all effect.Verb
				for _, e := range Task(opening + aside + order) {
					all |= e.Verb
				}
				assert.NotZero(t, all&(Task(order)[0].Verb|effect.Unknown), opening+aside+order)
			}
		}
	}
}

func TestWhatIsOnlyNamedIsNoAct(t *testing.T) {
	for task, want := range map[string]string{
		"remind the customers to pay":                     "send",
		"tell the bank to wire the money":                 "send spend",
		"run the checkout tests":                          "execute",
		"run the end-to-end tests":                        "execute",
		"update request 23 to say that the lift is fixed": "write",
		"move the file to the trash":                      "delete",
	} {
		assert.Equal(t, want, verbs(Task(task)), task)
	}
}
