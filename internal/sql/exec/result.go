package exec

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// A Result is what a statement returns. Every statement returns rows, if only one of status.
type Result struct {
	Columns  []storage.Column
	Batches  []store.Columns
	Affected int64
	IsDML    bool

	// Set as the statement ends.
	QueryID  string
	Settings *value.Settings
}

// Len returns the number of rows.
func (r *Result) Len() (n int) {
	for _, b := range r.Batches {
		n += b.Len
	}
	return n
}

// Rows returns the rows as Go values.
func (r *Result) Rows() (rows []storage.Row) {
	for _, b := range r.Batches {
		for i := range b.Len {
			rows = append(rows, rel.GoRow(b.Vectors, i, r.Settings))
		}
	}
	return rows
}

// first returns the first row, or nil.
func (r *Result) first() []value.Value {
	for _, b := range r.Batches {
		if b.Len > 0 {
			return valuesAt(b.Vectors, 0)
		}
	}
	return nil
}

func valuesAt(vectors []*value.Vector, i int) []value.Value {
	row := make([]value.Value, len(vectors))
	for c, v := range vectors {
		row[c] = v.Get(i)
	}
	return row
}

// relation returns r's rows as a plan. name says what they are, should a stream be asked to track them.
func (r *Result) relation(name string) rel.Relation {
	out := rel.Relation{}
	for _, c := range r.Columns {
		out.Columns, out.Names = append(out.Columns, rel.NewColumn(c.Name, c.Type)), append(out.Names, c.Name)
	}
	out.Node = &rel.Source{Out: out.Columns, Rows: r.Len(), Name: name, Produce: func(_ *rel.Exec, emit rel.Emit) (err error) {
		for i := 0; i < len(r.Batches) && err == nil; i++ {
			err = (&rel.Batch{Len: r.Batches[i].Len, Columns: out.Columns, Vectors: r.Batches[i].Vectors}).EmitTo(emit)
		}
		return err
	}}
	return out
}

func (r *Result) addCount(name string, n int) {
	r.Columns = append(r.Columns, storage.Column{Name: name, Type: rel.Word})
	r.Batches[0].Vectors = append(r.Batches[0].Vectors, value.FromWords(rel.Word, []int64{int64(n)}, nil))
}

func status(format string, args ...any) *Result {
	return newListing("status").add(fmt.Sprintf(format, args...))
}

func executed() *Result { return status("Statement executed successfully.") }

var listingTypes = map[string]storage.Type{
	"": storage.Text, "int": storage.Int, "float": storage.Float, "bool": storage.Boolean, "time": {Kind: value.TimestampLTZ, Scale: 3},
	"array": storage.Array, "variant": storage.Variant, "credits": storage.Number(38, 9),
}

// newListing returns a result with no rows yet. header lists its columns, as in
// "name rows:int created_on:time"; a ~ in a name stands for a space.
func newListing(header string) *Result {
	r := &Result{Batches: make([]store.Columns, 1)}
	for column := range strings.FieldsSeq(header) {
		name, kind, _ := strings.Cut(column, ":")
		r.Columns = append(r.Columns, storage.Column{Name: strings.ReplaceAll(name, "~", " "), Type: listingTypes[kind]})
		r.Batches[0].Vectors = append(r.Batches[0].Vectors, value.NewVector(listingTypes[kind], 1))
	}
	return r
}

// add appends a row to a listing. Cells that are nil, a zero time, or left off the end are NULL.
func (r *Result) add(cells ...any) *Result {
	b := &r.Batches[0]
	for i, v := range b.Vectors {
		var cell value.Value
		if i < len(cells) {
			cell = cellOf(cells[i], v.Type())
		}
		v.Append(cell)
	}
	b.Len++
	return r
}

func cellOf(x any, t storage.Type) value.Value {
	switch x := x.(type) {
	case nil:
		return value.Value{}
	case value.Value:
		return x
	case time.Time:
		if x.IsZero() {
			return value.Value{}
		}
		return value.NewTimestamp(t.Kind, x.Truncate(time.Millisecond))
	}
	if t.Kind == value.Text {
		return value.NewText(fmt.Sprint(x))
	}
	v, err := value.FromGo(x, t, nil)
	if err != nil {
		panic(err) // a listing's header and its cells are both ours
	}
	return v
}

// limit cuts a listing down to n rows, unless n is negative.
func (r *Result) limit(n int) *Result {
	if b := &r.Batches[0]; 0 <= n && n < b.Len {
		b.Len = n
		for i, v := range b.Vectors {
			b.Vectors[i] = v.Gather(rel.Sequence(n))
		}
	}
	return r
}

// only returns a listing with just the named columns. One that it lacks is NULL, or b if it is named as "a=b"; "a>b" renames a to b.
func (r *Result) only(names ...string) *Result {
	out := &Result{Batches: []store.Columns{{Len: r.Len()}}}
	for _, name := range names {
		name, otherwise, _ := strings.Cut(name, "=")
		v := value.Constant(storage.Text, textOrNull(otherwise), r.Len())
		from, to, renamed := strings.Cut(name, ">")
		if i := slices.IndexFunc(r.Columns, func(c storage.Column) bool { return c.Name == from }); i >= 0 {
			v = r.Batches[0].Vectors[i]
		}
		if renamed {
			name = to
		}
		out.Columns, out.Batches[0].Vectors = append(out.Columns, storage.Column{Name: name, Type: v.Type()}), append(out.Batches[0].Vectors, v)
	}
	return out
}

// orNull returns a cell that is NULL if text is empty.
func orNull[T ~string](text T) any {
	if text == "" {
		return nil
	}
	return string(text)
}

// onlyIf returns text if test holds, and else nothing.
func onlyIf(test bool, text string) string {
	if test {
		return text
	}
	return ""
}

// either returns one of two cells.
func either(test bool, yes, no any) any {
	if test {
		return yes
	}
	return no
}

// jsonText spells maps, slices, strings and numbers, which cannot fail.
func jsonText(x any) string {
	text, _ := json.Marshal(x)
	return string(text)
}
