package store

import (
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

// Columns are rows in columnar form, one vector for each column of a table.
type Columns struct {
	Len int
	// Vectors follow the table's columns. A nil one is left out: an insert gives
	// it its default, and an update keeps it.
	Vectors []*value.Vector
}

// Conform returns v, or c's default if v is nil, cast to c's type and checked against its rules.
func (tx *Tx) Conform(c *Column, v *value.Vector, n int) (_ *value.Vector, err error) {
	switch {
	case v == nil && c.Default == nil:
		v = value.Constant(c.Type, value.Value{}, n)
	case v == nil:
		v, err = tx.Defaults(c, n)
	case v.Len() != n:
		err = fault.Invalid("%d values for %d rows", v.Len(), n)
	}
	if err == nil {
		v, err = value.CastVector(v, c.Type, tx.store.settings)
	}
	if err != nil {
		return nil, fault.In(err, "", c.Name, 0)
	}
	if c.Required && v.MayHaveNulls() {
		for i := range n {
			if v.IsNull(i) {
				return nil, fault.In(fault.NullInColumn.Errorf("NULL result in a non-nullable column"), "", c.Name, i+1)
			}
		}
	}
	return v, nil
}

// blocksOf checks rows against the table and cuts them into blocks, which still
// lack row ids. Errors count rows from skipped.
func (tx *Tx) blocksOf(l layout, rows Columns, skipped int) (blocks []*block, err error) {
	if rows.Len < 0 {
		return nil, fault.In(fault.Invalid("a batch cannot have %d rows", rows.Len), l.Name, "", 0)
	}
	if len(rows.Vectors) != len(l.Columns) {
		return nil, fault.In(ErrArity(len(l.Columns), len(rows.Vectors)), l.Name, "", 0)
	}
	whole := make([]*value.Vector, l.slots)
	for i, v := range rows.Vectors {
		c := &l.Columns[i]
		whole[c.slot], err = tx.Conform(c, v, rows.Len)
		if err != nil {
			e := fault.From(err)
			e.Object = l.Name
			if e.Row > 0 {
				e.Row += skipped
			}
			return nil, e
		}
	}
	if l.check != nil && rows.Len > 0 {
		if err := tx.checkRows(l.definition, whole, rows.Len); err != nil {
			return nil, err
		}
	}
	if rows.Len > 0 && rows.Len <= l.blockRows {
		return []*block{{n: rows.Len, vectors: whole}}, nil
	}
	for from := 0; from < rows.Len; from += l.blockRows {
		b := &block{n: min(l.blockRows, rows.Len-from), vectors: make([]*value.Vector, l.slots)}
		for _, c := range l.Columns {
			b.vectors[c.slot] = whole[c.slot].Slice(from, from+b.n)
		}
		blocks = append(blocks, b)
	}
	return blocks, nil
}

// ErrArity reports a row of the wrong width.
func ErrArity(want, got int) error {
	return fault.RowWidth.Errorf("Insert value list does not match column list expecting %d but got %d", want, got)
}

// InsertColumns adds the rows of batches to t. The table takes over vectors of
// the right type without copying them. It waits for no lock.
func (tx *Tx) InsertColumns(t Table, batches ...Columns) error {
	return tx.write(func() error {
		def, err := tx.definition(t)
		if err != nil {
			return err
		}
		l := layout{def, tx.store.config.BlockRows}
		count := 0
		var pieces []*Batch
		for _, rows := range batches {
			blocks, err := tx.blocksOf(l, rows, count)
			if err != nil {
				return err
			}
			for _, b := range blocks {
				b.firstID = int64(tx.store.counters.rows.Add(uint64(b.n))) - int64(b.n) + 1
				pieces = append(pieces, &Batch{block: b, n: b.n})
			}
			count += rows.Len
		}
		d := tx.draft(t)
		d.touched = true // as on Snowflake, even by no rows
		d.append(inserted, l.pack(pieces))
		return nil
	})
}

// Rewrite runs fn as a statement that holds t's lock, on the rows that it then has.
func (tx *Tx) Rewrite(t Table, fn func(*Snapshot) error) error {
	return tx.write(func() error {
		if err := tx.LockTable(t); err != nil {
			return err
		}
		s, err := tx.Read(t)
		if err != nil {
			return err
		}
		return fault.In(fn(s), s.def.Name, "", 0)
	})
}

// DeleteAt removes the rows at positions.
func (tx *Tx) DeleteAt(t Table, positions []Position) error {
	return tx.Rewrite(t, func(s *Snapshot) error {
		if len(positions) == 0 {
			return nil
		}
		d := tx.draft(t)
		d.touched = d.touched || len(positions) < s.Len()
		_, err := d.remove(s.parts, positions)
		return err
	})
}

// UpdateAt gives the rows at positions the values in set, which has a vector or
// nil for each column of t.
func (tx *Tx) UpdateAt(t Table, positions []Position, set []*value.Vector) error {
	return tx.Rewrite(t, func(s *Snapshot) error {
		if len(set) != len(s.def.Columns) {
			return ErrArity(len(s.def.Columns), len(set))
		}
		if len(positions) == 0 {
			return nil
		}
		d := tx.draft(t)
		old, err := d.remove(s.parts, positions)
		if err != nil {
			return err
		}
		rows := Columns{old.n, make([]*value.Vector, len(set))}
		for i, v := range set {
			rows.Vectors[i] = v
			if v == nil {
				rows.Vectors[i] = old.Vector(&s.def.Columns[i])
			}
		}
		blocks, err := tx.blocksOf(layout{s.def, tx.store.config.BlockRows}, rows, 0)
		ids := old.RowIDs()
		for _, b := range blocks {
			b.ids, ids = ids[:b.n], ids[b.n:]
		}
		d.touched = true
		d.append(updated, blocks)
		return err
	})
}

// Truncate removes every row of t, at the cost of its blocks, not its rows.
func (tx *Tx) Truncate(t Table) error {
	return tx.Rewrite(t, func(s *Snapshot) error {
		if s.Len() == 0 {
			return nil
		}
		d := tx.draft(t)
		for batch := range s.Batches() {
			d.events = append(d.events, event{removed, batch})
		}
		for _, p := range s.parts {
			d.replace(part{p.segment, tombstones{count: p.rows}})
		}
		d.own = nil
		return nil
	})
}
