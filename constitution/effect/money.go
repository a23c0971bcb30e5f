package effect

import "github.com/quagmt/udecimal"

// Money is an exact amount.
type Money struct {
	Value udecimal.Decimal `json:"value"`
	// Currency is an upper-case code such as USD, or empty where none was named.
	Currency string `json:"currency,omitempty"`
}

func (m Money) String() string {
	if m.Currency == "" {
		return m.Value.String()
	}
	return m.Value.String() + " " + m.Currency
}
