package layout

import (
	"slices"

	"github.com/firnlib/firn/hashkey"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/model"
)

// A Delivery is how the changes of a source are read.
type Delivery uint8

// The deliveries. A Log is an appended source that says which of its rows are deletes.
const (
	Appended Delivery = iota
	Log
	InPlace
	Full
)

// A Stage is a source and its staging view.
type Stage struct {
	*Standard
	Name, View string
	From       string // the SQL name of a table or view that the model does not own
	Delivery   Delivery
	Deleted    *Derived // the condition for a row to be a delete, if there is one

	Landed   []storage.Column
	Derived  []Derived
	Inputs   []storage.Column // the landed columns that are not hidden, then the derived ones
	NullKeys map[string]NullKey
	Hashes   []*Hash
	// Declared holds the input for each of the load time, applied time, sequence and record source that has one.
	Declared map[string]string

	// IgnoredStream shows the checks the updates and deletes that no loader reads.
	IgnoredStream string
}

// A Derived is an expression, with the columns that it names.
type Derived struct {
	model.Derived
	Uses []string
}

// A NullKey is what is staged in place of a NULL.
type NullKey struct {
	Text     string
	ForBlank bool // it also replaces text that is all blanks
}

// A Hash is a hashed column of a staging view.
type Hash struct {
	Name   string
	Inputs []storage.Column
	// Groups divides the inputs of a hash key into business keys. A hashdiff has none.
	Groups [][]storage.Column
	// Plans[i] takes i more inputs than Plans[0]. A row gets the last plan whose last input is not NULL, or else the first.
	Plans []*hashkey.Plan
	// Owner says what the model made it for. It is empty if the source spells it out.
	Owner string
}

// Config returns the settings that h is made with.
func (h *Hash) Config() hashkey.Config { return private.Of(h.Plans[0]).Config }

// IsNullForNullKey reports whether h is a single business key that gives no hash when it is NULL.
func (h *Hash) IsNullForNullKey() bool {
	return len(h.Groups) == 1 && h.Config().Keys.AllNull == hashkey.AllNullIsNull
}

// Format returns the format that h fixes for a kind of value, or "".
func (h *Hash) Format(k value.Kind) string {
	switch c := h.Config(); k {
	case value.Date:
		return c.DateFormat
	case value.Time:
		return c.TimeFormat
	case value.TimestampNTZ:
		return c.TimestampFormat
	case value.TimestampLTZ, value.TimestampTZ:
		return c.ZonedTimestampFormat
	}
	return ""
}

// NeededOnDelete returns the business keys without which a log's delete has no hash h. A delete
// leaves out what it is not about, so hashing its NULLs would name a key that was never there.
func (s *Stage) NeededOnDelete(h *Hash) [][]storage.Column {
	if s.Delivery != Log || h.IsNullForNullKey() {
		return nil
	}
	return h.Groups
}

// IsTable reports whether the inputs are just the columns of the model's own table.
func (s *Stage) IsTable() bool {
	return s.From == "" && len(s.Derived) == 0 && s.Deleted == nil && len(s.NullKeys) == 0
}

// Declares reports whether the source has an input for a metadata column.
func (s *Stage) Declares(column string) bool { return s.Declared[column] != "" }

// Metadata returns the columns that end the staging view.
func (s *Stage) Metadata() []storage.Column {
	columns := []storage.Column{
		{Name: s.LoadTime, Type: storage.TimestampNTZ},
		{Name: s.AppliedTime, Type: storage.TimestampNTZ},
		{Name: s.RecordSource, Type: storage.Text},
	}
	if s.Declares(s.Sequence) {
		columns = append(columns, storage.Column{Name: s.Sequence, Type: storage.Int})
	}
	return columns
}

// MetadataInput returns what a metadata column is made from.
func (s *Stage) MetadataInput(column string) Input {
	switch {
	case s.Declares(column):
		return Input{Column: s.Inputs[IndexOf(s.Inputs, s.Declared[column])]}
	case column == s.AppliedTime:
		return s.MetadataInput(s.LoadTime)
	case column == s.RecordSource:
		return Constant(value.NewText(s.Name))
	}
	return Clock
}

// DeleteFlag is the column that says whether a row of a change log is a delete.
var DeleteFlag = storage.Column{Name: IsDeleted, Type: storage.Boolean}

// Passed returns the inputs that the staging view shows as they are.
func (s *Stage) Passed() []storage.Column {
	metadata := s.Metadata()
	passed := slices.DeleteFunc(slices.Clone(s.Inputs), func(c storage.Column) bool { return IndexOf(metadata, c.Name) >= 0 })
	if s.Delivery == Log {
		passed = append(passed, DeleteFlag)
	}
	return passed
}

// Columns returns those of the staging view.
func (s *Stage) Columns() []storage.Column {
	columns := s.Passed()
	for _, h := range s.Hashes {
		columns = append(columns, storage.Column{Name: h.Name, Type: h.Config().Type()})
	}
	return append(columns, s.Metadata()...)
}

// Hash returns the named hash, or nil.
func (s *Stage) Hash(name string) *Hash {
	if i := slices.IndexFunc(s.Hashes, func(h *Hash) bool { return h.Name == name }); i >= 0 {
		return s.Hashes[i]
	}
	return nil
}

// Derivation returns the named derived column, or nil.
func (s *Stage) Derivation(name string) *Derived {
	if i := slices.IndexFunc(s.Derived, func(d Derived) bool { return d.Name == name }); i >= 0 {
		return &s.Derived[i]
	}
	return nil
}

// InputsOf returns the names of the inputs that a column of the staging view is made from.
func (s *Stage) InputsOf(column string) []string {
	switch h := s.Hash(column); {
	case h != nil:
		return NamesOf(h.Inputs)
	case IndexOf(s.Metadata(), column) >= 0:
		return Without([]string{s.MetadataInput(column).Name}, "")
	}
	return Without([]string{column}, "")
}

// LandedOf returns the names of the landed columns that some inputs are made from.
func (s *Stage) LandedOf(inputs []string) (landed []string) {
	for _, name := range inputs {
		if d := s.Derivation(name); d != nil {
			landed = Union(landed, d.Uses)
		} else {
			landed = Union(landed, []string{name})
		}
	}
	return landed
}

// An Input is where a column of a table gets its values.
type Input struct {
	storage.Column             // of the staging view, unless its name is empty
	Constant       value.Value // otherwise
	Special        Special
	IsTime         bool // it is stored as TIMESTAMP_NTZ, whatever its type
}

// A Special input is neither a column nor a constant.
type Special uint8

// The special inputs.
const (
	FromClock  Special = iota + 1
	FromAction         // a status, from the stream's METADATA$ACTION
	FromFlag           // a status, from a change log's [DeleteFlag]
)

// Clock is the time of the load.
var Clock = Input{Column: storage.Column{Type: storage.TimestampNTZ}, Special: FromClock}

// Constant returns the input that is always v.
func Constant(v value.Value) Input { return Input{Column: storage.Column{Type: v.Type()}, Constant: v} }

// LosesZone reports whether a cast to t would drop a time zone, so that the time must be put in UTC first.
func (in Input) LosesZone(t storage.Type) bool {
	return t.Kind == value.TimestampNTZ && (in.Type.Kind == value.TimestampLTZ || in.Type.Kind == value.TimestampTZ)
}
