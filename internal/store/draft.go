package store

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
)

// A draft is what a transaction has done to one table's rows. Each write makes
// a new draft, so that a savepoint can keep the old one.
type draft struct {
	// marked holds the committed parts in which the transaction killed rows. The
	// table's lock keeps others from marking or merging them meanwhile.
	marked []part
	own    []part
	events []event
	// touched is set by any write that a stream of inserts counts as a change.
	touched bool
	untidy  bool
}

// over returns the parts of a table whose committed parts are base. d may be nil.
func (d *draft) over(base []part) []part {
	if d == nil {
		return base
	}
	parts := make([]part, 0, len(base)+len(d.own))
	for _, p := range base {
		if i := indexOf(d.marked, p.serial); i >= 0 {
			p = d.marked[i]
		}
		if p.live() > 0 {
			parts = append(parts, p)
		}
	}
	return append(parts, d.own...)
}

func indexOf(parts []part, serial uint32) int {
	return slices.IndexFunc(parts, func(p part) bool { return p.serial == serial })
}

// draft returns a new draft of t for the running statement to change.
func (tx *Tx) draft(t Table) *draft {
	d := &draft{}
	if old, ok := tx.drafts.Get(t); ok {
		*d = *old
		d.marked = slices.Clone(d.marked)
		d.own = slices.Clone(d.own)
	}
	d.untidy = true
	tx.drafts = tx.drafts.Set(t, d)
	return d
}

// tidyDrafts merges the transaction's own segments. It runs between
// statements, when no position is in use.
func (tx *Tx) tidyDrafts() {
	for t, d := range tx.drafts.All() {
		if l := tx.store.layout(tx.view, t); d.untidy && l.definition != nil {
			d.own = l.tidy(d.own)
			d.untidy = false
		}
	}
}

func (d *draft) append(kind eventKind, blocks []*block) {
	if len(blocks) == 0 {
		return
	}
	d.own = append(d.own, part{segment: newSegment(blocks)})
	for _, b := range blocks {
		d.events = append(d.events, event{kind, &Batch{block: b, n: b.n}})
	}
}

// replace puts p in the place of the part with the same segment.
func (d *draft) replace(p part) {
	if i := indexOf(d.own, p.serial); i >= 0 {
		d.own[i] = p
	} else if i := indexOf(d.marked, p.serial); i >= 0 {
		d.marked[i] = p
	} else {
		d.marked = append(d.marked, p)
	}
}

// remove kills the rows at positions of a table that now has parts, and returns them in that order.
func (d *draft) remove(parts []part, positions []Position) (*Batch, error) {
	n := len(positions)
	rows := &Batch{blocks: make([]*block, 0, n), rows: make([]int32, 0, n)}
	byPart := make([][]address, len(parts))
	i := 0
	for _, position := range positions {
		if serial := uint32(position >> 32); len(parts) == 0 || parts[i].serial != serial {
			i = indexOf(parts, serial)
		}
		a := address(position)
		if i < 0 || a.block() >= len(parts[i].blocks) || int(a.row()) >= parts[i].blocks[a.block()].n || parts[i].dead.has(a) {
			return nil, fault.Invalid("no row is at position %d: lock the table, then read and write it in one statement", position)
		}
		rows.add(parts[i].blocks[a.block()], a.row())
		byPart[i] = append(byPart[i], a)
	}
	for i, addresses := range byPart {
		if len(addresses) == 0 {
			continue
		}
		slices.Sort(addresses)
		if len(slices.Compact(addresses)) < len(addresses) {
			return nil, fault.Invalid("one position is given twice")
		}
		d.replace(part{parts[i].segment, parts[i].dead.with(addresses)})
	}
	d.events = append(d.events, event{removed, rows})
	return rows, nil
}
