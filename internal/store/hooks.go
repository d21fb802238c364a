package store

// Hooks let firn's test kit watch a store, and make it fail. Every field is optional.
type Hooks struct {
	// Statement is called before each writing statement, which an error fails.
	Statement func(*Tx) error
	// Commit is called before a commit that writes rows or moves bookmarks. An error rolls it back.
	Commit func(tx *Tx, written []Table, moved []Bookmark) error
	// Peek is called when Go code has read some changes of a bookmark's stream.
	Peek func(*Tx, Bookmark)
	// Disorder, unless zero, seeds the order of rows and of ties wherever SQL leaves it open.
	Disorder uint64
}

// SetHooks replaces the store's hooks. A fork starts with none.
func (s *Store) SetHooks(h Hooks) { s.hooks.Store(&h) }

// Disorder returns that of the store's [Hooks].
func (s *Store) Disorder() uint64 {
	if h := s.hooks.Load(); h != nil {
		return h.Disorder
	}
	return 0
}

func (tx *Tx) beforeStatement() error {
	if h := tx.store.hooks.Load(); h != nil && h.Statement != nil {
		return h.Statement(tx)
	}
	return nil
}

func (tx *Tx) beforeCommit() error {
	h := tx.store.hooks.Load()
	if h == nil || h.Commit == nil || tx.drafts.Empty() && len(tx.moves) == 0 {
		return nil
	}
	var written []Table
	for t := range tx.drafts.All() {
		written = append(written, t)
	}
	moved := make([]Bookmark, len(tx.moves))
	for i, m := range tx.moves {
		moved[i] = m.bookmark
	}
	return h.Commit(tx, written, moved)
}

// Peeked tells the store's [Hooks] that Go code has read some changes of b's stream.
func (tx *Tx) Peeked(b Bookmark) {
	if h := tx.store.hooks.Load(); h != nil && h.Peek != nil {
		h.Peek(tx, b)
	}
}

// A Tally counts the rows that were written to a table.
type Tally struct{ Inserted, Updated, Deleted int }

// Tally returns what tx has done to t so far.
func (tx *Tx) Tally(t Table) (tally Tally) {
	d, ok := tx.drafts.Get(t)
	if !ok {
		return tally
	}
	for _, e := range d.events {
		switch e.kind {
		case inserted:
			tally.Inserted += e.rows.n
		case updated: // its old rows are among the removed
			tally.Updated += e.rows.n
			tally.Deleted -= e.rows.n
		case removed:
			tally.Deleted += e.rows.n
		}
	}
	return tally
}
