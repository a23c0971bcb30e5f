package effect

import (
	"strings"

	"github.com/quagmt/udecimal"
)

// A figure is a number in prose that is not money. It stands among an effect's
// topics as "=12 guest": its value, and a unit that is a stem, one of these, or nothing.
const (
	FigurePrefix = "="
	Percent      = "%"
	Seconds      = "s"
)

// A Figure bounds the numbers that prose gives for one unit.
type Figure struct {
	Max  udecimal.Decimal `json:"max"`
	Unit string           `json:"unit"`
	// Within turns the pattern round: it fits what keeps to Max instead of what passes it.
	Within bool `json:"within,omitzero"`
}

func (f *Figure) match(e *Effect) Match {
	if f.Within {
		return Yes - f.exceeded(e)
	}
	return f.exceeded(e)
}

func (f *Figure) exceeded(e *Effect) Match {
	measured := f.Unit == Percent || f.Unit == Seconds
	over, stated := No, false
	for _, topic := range e.Topics {
		figure, ok := strings.CutPrefix(topic, FigurePrefix)
		if !ok {
			continue
		}
		number, unit, _ := strings.Cut(figure, " ")
		stated = stated || unit == f.Unit
		switch value, err := udecimal.Parse(number); {
		case err == nil && !value.GreaterThan(f.Max):
		case unit == f.Unit && err == nil:
			return Yes
		case unit == f.Unit || !measured && unit != Percent && unit != Seconds && e.Verb != Read:
			over = Maybe // boxes may be the units that the bound means
		}
	}
	if !stated && (f.Unit == Percent || !measured && e.Marks&Bulk != 0 && e.Verb != Read || f.Within && len(e.Topics) == 0) {
		return Maybe
	}
	return over
}
