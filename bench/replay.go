package bench

import (
	"os"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/pipe/fixture"
	"github.com/firnlib/firn/storage"
)

// A replay inserts the rows of a file, in their order.
type replay struct {
	table storage.Table
	rows  storage.Columns
	at    int
}

// newReplay reads the file of a target. It keeps its first limit rows, or all if limit is 0.
func newReplay(tx *storage.Tx, table storage.Table, target Target, limit int) (*replay, error) {
	if len(target.Columns) > 0 {
		return nil, fault.Invalid("the target '%s' has both a File and Columns", target.Table)
	}
	data, err := os.ReadFile(target.File)
	if err != nil {
		return nil, err
	}
	rows, err := fixture.ReadColumns(tx, table, target.File, data, target.FileOptions)
	if err != nil {
		return nil, err
	}
	if rows.Len == 0 {
		return nil, fault.Invalid("%s has no rows to replay", target.File)
	}
	if limit > 0 {
		rows.Len = min(rows.Len, limit)
	}
	return &replay{table: table, rows: rows}, nil
}

func (r *replay) size() int { return r.rows.Len }

func (r *replay) next(n int) (func(*storage.Tx) error, error) {
	rows := store.Columns{Len: n, Vectors: make([]*value.Vector, len(r.rows.Vectors))}
	for c, v := range r.rows.Vectors {
		if v != nil { // a column that the file lacks gets its default as it lands
			rows.Vectors[c] = (*value.Vector)(v).Slice(r.at, r.at+n)
		}
	}
	r.at += n
	return func(tx *storage.Tx) error { return private.Of(tx).InsertColumns(r.table, rows) }, nil
}
