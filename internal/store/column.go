package store

import (
	"fmt"
	"unicode/utf8"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
)

// A Column describes one column of a table, view or stream.
type Column struct {
	Name     string // as stored: storage.Col upper-cases a plain one
	Type     value.Type
	Required bool         // NOT NULL
	Default  fmt.Stringer // nil for NULL; it spells itself in SQL

	slot     int         // where blocks keep the column; never reused within a table
	backfill value.Value // what rows older than the column hold
}

// NotNull returns c refusing NULL.
func (c Column) NotNull() Column {
	c.Required = true
	return c
}

// WithDefault returns c holding the Go value x wherever an insert gives it none.
func (c Column) WithDefault(x any) Column {
	c.Default = &constant{x}
	return c
}

// AutoIncrement returns c numbering the rows for which an insert gives it no value.
func (c Column) AutoIncrement(start, step int64) Column {
	c.Default = &Identity{Start: start, Step: step}
	return c
}

// A Default makes the values that an insert leaves out. A column's Default must be one.
type Default interface {
	// Values returns n values that can be cast to t.
	Values(tx *Tx, t value.Type, n int) (*value.Vector, error)
	// String spells the default in SQL.
	String() string
}

type constant struct{ x any }

func (d *constant) Values(tx *Tx, t value.Type, n int) (*value.Vector, error) {
	v, err := value.FromGo(d.x, t, tx.store.settings)
	if err != nil {
		return nil, err
	}
	return value.Constant(t, v, n), nil
}

func (d *constant) String() string {
	switch d.x.(type) {
	case nil:
		return "NULL"
	case bool, int, int64, float64:
		return fmt.Sprint(d.x)
	}
	return ident.Literal(fmt.Sprint(d.x))
}

// An Identity is the default of an AUTOINCREMENT column. A rollback leaves a gap.
type Identity struct {
	Start, Step int64
	counter     ID
}

// Values returns the next n numbers.
func (d *Identity) Values(tx *Tx, _ value.Type, n int) (*value.Vector, error) {
	numbers, err := Progression(d.Start, d.Step, tx.Draw(d.counter, int64(n)), d.Step, n)
	return value.FromWords(value.Number.Type(), numbers, nil), err
}

// String returns the default as SQL spells it.
func (d *Identity) String() string {
	return fmt.Sprintf("IDENTITY START %d INCREMENT %d ORDER", d.Start, d.Step)
}

// ColumnIndex returns the position of the named column, or an error that suggests another.
func ColumnIndex(columns []Column, name string) (int, error) {
	for _, spelling := range [...]string{name, ident.Normalize(name)} {
		for i := range columns {
			if columns[i].Name == spelling {
				return i, nil
			}
		}
	}
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	name = ident.Normalize(name)
	return 0, fault.UnknownColumn.Errorf("invalid identifier '%s'.%s", name, fault.Suggest(name, names))
}

// adopt checks c and returns it as a table keeps it: at slot, and with a counter of its own.
func (tx *Tx) adopt(c Column, slot int) (Column, error) {
	c.slot = slot
	c.backfill = value.Value{}
	if err := tx.checkColumn(c); err != nil {
		return c, err
	}
	if d, ok := c.Default.(*Identity); ok {
		c.Default = &Identity{d.Start, d.Step, tx.NewID()}
	}
	return c, nil
}

func (tx *Tx) checkColumn(c Column) error {
	err := c.Type.Check()
	switch d := c.Default.(type) {
	case *Identity:
		if !c.Type.Kind.IsNumeric() || d.Step == 0 {
			err = fault.Invalid("AUTOINCREMENT needs a numeric column and a step other than zero")
		}
	case *constant:
		if err == nil {
			_, err = d.Values(tx, c.Type, 1)
		}
	case nil, Default:
	default:
		err = fault.Invalid("a %T is no default: use WithDefault or AutoIncrement", d)
	}
	switch {
	case c.Name == "" || utf8.RuneCountInString(c.Name) > ident.MaxLength:
		err = fault.Invalid("a column's name has 1 to %d characters", ident.MaxLength)
	case c.Type.Kind == value.Null:
		err = fault.Invalid("a column needs a type")
	}
	return fault.In(err, "", c.Name, 0)
}

// Defaults returns n values of c's default, which must not be nil.
func (tx *Tx) Defaults(c *Column, n int) (*value.Vector, error) {
	return c.Default.(Default).Values(tx, c.Type, n)
}
