package layout

import (
	"slices"
	"strings"
	"time"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
)

// The times of a ghost row, and the end of what has not ended.
var (
	BeginningOfTime = value.NewTimestamp(value.TimestampNTZ, time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC))
	EndOfTime       = value.NewTimestamp(value.TimestampNTZ, time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC))
)

// GhostValue returns what a satellite's ghost row holds in a column, and so what a PIT points at before a key's first state.
func (v *Vault) GhostValue(t *Table, column string) value.Value {
	isKey := slices.Contains(t.Required, column) && !slices.Contains(t.State, column)
	switch typ := t.Column(column).Type; {
	case column == t.LoadTime, column == t.AppliedTime, t.Feeds[0].Input(t, column).IsTime:
		return BeginningOfTime
	case column == t.Sequence && slices.Contains(t.Order, column):
		return value.NewInt(0)
	case column == t.RecordSource:
		return value.NewText(v.GhostSource)
	case typ == v.Hash.Type() && (isKey || slices.Contains(t.State, column)):
		return ZeroHash(v.Hash)
	case isKey && t.Ghost:
		return zeroKey(typ)
	}
	return value.Value{}
}

// ZeroHash returns the hash whose bytes are all zero.
func ZeroHash(c hashkey.Config) value.Value {
	if c.Hex {
		return value.NewText(strings.Repeat("0", c.Type().Length))
	}
	return value.NewBinary(strings.Repeat("\x00", c.Type().Length))
}

// zeroKey returns a ghost's natural key, as a value that SQL can store in a column of type t.
// A real key may equal it: the ghost is then that key's state of 1900.
func zeroKey(t storage.Type) value.Value {
	switch k := t.Kind; {
	case k == value.Text:
		return value.NewText(strings.Repeat("0", 32))
	case k == value.Binary:
		return value.NewBinary(strings.Repeat("\x00", 16))
	case k == value.Boolean:
		return value.NewBool(false)
	case k == value.Time:
		return value.NewText("00:00:00")
	case k == value.Date, k.IsTimestamp():
		return value.NewText("1900-01-01")
	}
	return value.NewInt(0)
}
