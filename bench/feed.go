package bench

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/pipe/fixture"
	"github.com/firnlib/firn/storage"
)

// A Feed describes synthetic changes. The same Feed always makes the same ones.
type Feed struct {
	// Rows is how many changes to make in all, and Batch how many land together. Batch defaults to 1,000.
	// Of a [Target.File], Rows is the most to land, or 0 for all.
	Rows, Batch int
	// Updates and Deletes are the shares of the changes, from 0 to 1, that alter or
	// remove the rows of a key in place. The rest are inserts.
	Updates, Deletes float64
	// States is how many rows are inserted for a key on average: 1 by default. More suits an append-only source.
	States float64
	// Skew makes some keys hot. At 0 each is as likely to change; at 0.9, 1% of them get about 60% of the changes.
	Skew float64
	Seed uint64
}

func (f Feed) check() error {
	if f.Rows < 1 || f.Batch < 0 || !(f.Updates >= 0 && f.Deletes >= 0 && f.Updates+f.Deletes < 1) || !(f.Skew >= 0 && f.Skew < 1) || !(f.States == 0 || f.States >= 1) {
		return fault.Invalid("a feed needs Rows, shares that leave some inserts, a Skew from 0 to under 1 and States of 1 or more, unlike %+v", f)
	}
	return nil
}

// A Target is a table that a feed changes. Columns that it does not name get random values of their type.
type Target struct {
	Table string
	// Key names the columns that identify a thing. The first numbers the keys, and each further one is a parent with about eight of them.
	// Only a feed with updates or deletes needs one.
	Key []string
	// Sequence names columns that count up from change to change: numbers, or timestamps.
	Sequence []string
	// Columns give the values of columns, by name. That of the first Key column must depend on [Change.Key] alone.
	Columns map[string]Generator
	// File is the path of real rows to insert, in their order, in place of synthetic changes.
	// It is read as package fixture reads it, with FileOptions.
	File        string
	FileOptions fixture.Options

	keyIsDerived bool // from other columns, where random values would hold no key
}

// A generator makes the changes of one target.
type generator struct {
	Feed
	random        *rand.Rand
	settings      *value.Settings
	table         storage.Table
	columns       []storage.Column
	key, sequence []int
	given         map[int]Generator // by column
	keys, changes int64
}

func newGenerator(tx *storage.Tx, table storage.Table, target Target, feed Feed) (*generator, error) {
	info, err := tx.Info(table)
	if err != nil {
		return nil, err
	}
	if len(target.Key) == 0 && feed.Updates+feed.Deletes > 0 {
		return nil, fault.Invalid("the target '%s' needs a Key, to find the rows to update or delete", target.Table)
	}
	if target.keyIsDerived && len(target.Key)+len(target.Columns) == 0 {
		return nil, fault.Invalid("no column of '%s' is a business key, so it needs a Key, Columns or a File", target.Table)
	}
	g := &generator{Feed: feed, random: rand.New(rand.NewPCG(feed.Seed, 0)), table: table, columns: info.Columns}
	g.settings = private.Of(tx).Store().Settings()
	for i, name := range slices.Concat(target.Key, target.Sequence) {
		at, err := store.ColumnIndex(info.Columns, name)
		if err != nil {
			return nil, fault.In(err, target.Table, "", 0)
		}
		if i < len(target.Key) {
			g.key = append(g.key, at)
		} else {
			g.sequence = append(g.sequence, at)
		}
	}
	g.given = map[int]Generator{}
	for _, name := range slices.Sorted(maps.Keys(target.Columns)) {
		at, err := store.ColumnIndex(info.Columns, name)
		if err != nil {
			return nil, fault.In(err, target.Table, "", 0)
		}
		if target.Columns[name] == nil || g.given[at] != nil {
			return nil, fault.Invalid("the column '%s' of '%s' needs exactly one generator", name, target.Table)
		}
		g.given[at] = target.Columns[name]
	}
	return g, nil
}

func (g *generator) size() int { return g.Rows }

func (g *generator) next(n int) (func(*storage.Tx) error, error) {
	b, err := g.batch(n)
	return func(tx *storage.Tx) error { return g.land(tx, b) }, err
}

func (g *generator) oldKey() int64 {
	return int64(float64(g.keys) * math.Pow(g.random.Float64(), 1/(1-g.Skew)))
}

// A batch is the rows of each kind of change. An update or delete acts on every row of its key.
type batch struct{ inserts, updates, deletes store.Columns }

func (g *generator) batch(n int) (b batch, err error) {
	var inserts, updates, deletes []int64
	for range n {
		switch kind := g.random.Float64(); {
		case g.keys > 0 && kind < g.Updates:
			updates = append(updates, g.oldKey())
		case g.keys > 0 && kind < g.Updates+g.Deletes:
			deletes = append(deletes, g.oldKey())
		case g.keys > 0 && g.random.Float64()*g.States > 1:
			inserts = append(inserts, g.oldKey())
		default:
			inserts, g.keys = append(inserts, g.keys), g.keys+1
		}
	}
	if b.inserts, err = g.rows(inserts); err == nil {
		b.updates, err = g.rows(updates)
	}
	if err == nil {
		b.deletes, err = g.rows(deletes)
	}
	return b, err
}

func (g *generator) rows(keys []int64) (store.Columns, error) {
	rows := store.Columns{Len: len(keys)}
	for c, column := range g.columns {
		v := value.NewVector(column.Type, len(keys))
		for i, key := range keys {
			cell, err := g.cell(c, key, g.changes+int64(i))
			if err != nil {
				return rows, fault.In(err, "", column.Name, 0)
			}
			v.Append(cell)
		}
		rows.Vectors = append(rows.Vectors, v)
	}
	g.changes += int64(len(keys))
	return rows, nil
}

// cell returns the value of column c in the nth change.
func (g *generator) cell(c int, key, n int64) (value.Value, error) {
	t := g.columns[c].Type
	if generate := g.given[c]; generate != nil {
		return convert(generate(Change{Key: key, N: n, Time: epoch.Add(time.Duration(n) * time.Second), Random: g.random}), t, g.settings)
	}
	switch part := slices.Index(g.key, c); {
	case slices.Contains(g.sequence, c):
	case part == 0:
		n = key
	case part > 0:
		n = key / 8
	default:
		n = g.random.Int64N(spread(t))
	}
	return value.FromGo(nth(t, n), t, nil)
}

// spread returns how many different random values a column gets.
func spread(t storage.Type) int64 {
	digits := 4
	if t.Kind == value.Number {
		digits = t.Precision - t.Scale
	} else if t.Length > 0 {
		digits = t.Length
	}
	return int64(math.Pow10(min(digits, 4)))
}

var epoch = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// nth returns the nth value of a type.
func nth(t storage.Type, n int64) any {
	switch k := t.Kind; {
	case k.IsNumeric():
		return n
	case k == value.Boolean:
		return n%2 == 1
	case k == value.Text:
		return strconv.FormatInt(n, 10)
	case k == value.Binary:
		return fmt.Append(nil, n)
	case k == value.Date:
		return epoch.AddDate(0, 0, int(n))
	case k == value.Array:
		return []int64{n}
	case k.IsSemiStructured():
		return map[string]int64{"n": n}
	}
	return epoch.Add(time.Duration(n) * time.Second)
}

func (g *generator) land(tx *storage.Tx, b batch) error {
	if err := private.Of(tx).InsertColumns(g.table, b.inserts); err != nil {
		return err
	}
	err := g.rewrite(tx, b.updates, func(positions []store.Position, from []int32) error {
		set := make([]*value.Vector, len(g.columns))
		for c, v := range b.updates.Vectors {
			set[c] = v.Gather(from)
		}
		return private.Of(tx).UpdateAt(g.table, positions, set)
	})
	if err != nil {
		return err
	}
	return g.rewrite(tx, b.deletes, func(positions []store.Position, _ []int32) error { return private.Of(tx).DeleteAt(g.table, positions) })
}

// rewrite calls write with the stored rows that have the keys of rows, and for each, a row with its key.
func (g *generator) rewrite(tx *storage.Tx, rows store.Columns, write func(positions []store.Position, from []int32) error) error {
	if rows.Len == 0 {
		return nil
	}
	return tx.Statement(tx.Context(), func() error {
		if err := tx.LockTable(g.table); err != nil {
			return err
		}
		stored, err := private.Of(tx).Read(g.table)
		if err != nil {
			return err
		}
		key, keys, set := &g.columns[g.key[0]], rows.Vectors[g.key[0]:][:1], value.NewKeySet(rows.Len)
		rowOf := make([]int32, rows.Len)
		for row, number := range set.Add(keys, rows.Len, nil) {
			rowOf[number] = int32(row)
		}
		var positions []store.Position
		var from []int32
		for _, found := range stored.Lookup([]*storage.Column{key}, keys) {
			positions = append(positions, found.Positions()...)
			for _, number := range set.Find([]*value.Vector{found.Vector(key)}, found.Len(), nil) {
				from = append(from, rowOf[number])
			}
		}
		return write(positions, from)
	})
}
