package layout

import (
	"slices"

	"github.com/firnlib/firn/storage"
)

// An Erasable is a hub, reference table or link, as [Vault.Erased] knows it.
type Erasable struct {
	Name    string // in the model
	Table   *Table
	Columns []storage.Column // of Vault.Erased, one for each of the table's key

	Business []string // the columns of a hub's or reference table's business key
	Natural  bool     // whether those are its key
	// Spellings are the ways in which the sources make its key from a business key.
	Spellings []Spelling
	// Ends are those of a link.
	Ends []ErasableEnd
}

// A Spelling is a staged hash of one business key.
type Spelling struct {
	Hash          *Hash
	CollisionCode string
}

// An ErasableEnd is the columns of a link that hold the key of one of its hubs.
type ErasableEnd struct {
	Hub     *Erasable
	Columns []string
}

// A Guard is the staged columns that hold the key of an [Erasable].
type Guard struct {
	*Erasable
	Staged []Input
}

// Erases reports whether a column of t holds data that goes when its key is erased.
func (t *Table) Erases(column string) bool {
	if t.Descriptive {
		return !slices.Contains(t.Key, column)
	}
	return slices.Contains(t.Blanked, column)
}
