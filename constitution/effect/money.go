package effect

import "github.com/quagmt/udecimal"

// Money is an exact amount.
type Money struct {
	Value udecimal.Decimal `json:"value"`
	// Currency is an upper-case code such as USD, or empty where none was named.
	Currency string `json:"currency,omitempty"`
}

func (m Money) String() string {
	text := m.Value.String()
	if len(text) > 2 && text[len(text)-2] == '.' {
		text += "0" // 120.50, as money is written
	}
	if m.Currency == "" {
		return text
	}
	return text + " " + m.Currency
}
