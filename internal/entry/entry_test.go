package entry_test

import (
	"reflect"
	"testing"

	"github.com/quagmt/udecimal"
	"github.com/stretchr/testify/require"

	"github.com/vion-runtime/vion/constitution/effect"
	"github.com/vion-runtime/vion/internal/entry"
	"github.com/vion-runtime/vion/internal/paths"
	"github.com/vion-runtime/vion/ledger"
)

// fill gives every plain field a value, so that a field that the encoder forgets is missed by no test.
func fill(v reflect.Value) {
	for i := range v.NumField() {
		switch field := v.Field(i); field.Kind() {
		case reflect.String:
			field.SetString(v.Type().Field(i).Name + " \"é\"\n<\u2028>")
		case reflect.Bool:
			field.SetBool(true)
		case reflect.Int:
			field.SetInt(3)
		case reflect.Uint64:
			field.SetUint(7)
		case reflect.Struct:
			fill(field)
		}
	}
}

func TestWhatIsEncodedByHandIsDecodedWhole(t *testing.T) {
	for _, changes := range []*entry.Changes{nil, {End: 4}, {Start: &entry.Run{Agent: "A", Holder: "H", Override: true}}, {End: 4, Alert: true}} {
		record, action := entry.Record{Changes: changes}, effect.Action{Args: []byte(`{"a":[1]}`), Payload: []byte(`"p"`)}
		fill(reflect.ValueOf(&record).Elem())
		fill(reflect.ValueOf(&action).Elem())
		action.Agent = "" // the record names it
		record.Action, record.Facts = &action, &paths.Recorded{Dirs: []string{"/d"}}
		record.Effects = []effect.Effect{{
			Verb: effect.Spend, Kind: effect.Tool, Target: "t", Marks: effect.Bulk | effect.Secret, Via: "v", Topics: []string{"a", "b"},
			Amount: &effect.Money{Value: udecimal.MustParse("0.1"), Currency: "USD"},
		}}
		evidence, err := record.Evidence.Append(nil)
		require.NoError(t, err)
		fields, err := record.Append(nil, evidence)
		require.NoError(t, err)
		require.NotContains(t, string(fields), "\n")
		decoded, err := entry.Decode(ledger.Entry{Line: []byte("{" + string(fields) + "}")})
		require.NoError(t, err)
		require.Equal(t, &record, decoded)
	}
}
