package stream

import (
	"slices"

	"github.com/firnlib/firn/storage"
)

// An Of is a [Stream] whose rows are read as structs of type T, with fields matched to columns
// as [storage.Structs] does. Any stream converts to one: Of[Order](s).
type Of[T any] Stream

// A ChangeOf is what happened to one row. An insert has no Before, a delete has no After, and an update has both.
type ChangeOf[T any] struct{ Before, After *T }

// ChangesOf are the changes of one read: the deletes and updates, and then the inserts.
type ChangesOf[T any] []ChangeOf[T]

// Stream returns s without its type.
func (s Of[T]) Stream() Stream { return Stream(s) }

// Peek is as [Stream.Peek].
func (s Of[T]) Peek(tx *storage.Tx) (ChangesOf[T], error) { return paired[T](s.Stream().Peek(tx)) }

// Consume is as [Stream.Consume]. If a row does not fit T, the offset stays.
func (s Of[T]) Consume(tx *storage.Tx) (changes ChangesOf[T], err error) {
	err = tx.Statement(tx.Context(), func() error {
		changes, err = paired[T](s.Stream().Consume(tx))
		return err
	})
	return changes, err
}

// paired converts the result of a read, and joins the two halves of each update.
func paired[T any](read *Changes, err error) (changes ChangesOf[T], _ error) {
	if err != nil {
		return nil, err
	}
	halves := slices.Collect(read.All())
	rows := make([]storage.Row, len(halves))
	for i, half := range halves {
		rows[i] = half.Row
	}
	values, err := storage.Structs[T](read.Columns(), rows...)
	if err != nil {
		return nil, err
	}
	updates := map[string]int{} // by row id, the place in changes
	for i, half := range halves {
		switch {
		case half.Action == Delete:
			updates[half.RowID] = len(changes)
			changes = append(changes, ChangeOf[T]{Before: &values[i]})
		case half.IsUpdate:
			changes[updates[half.RowID]].After = &values[i]
		default:
			changes = append(changes, ChangeOf[T]{After: &values[i]})
		}
	}
	return changes, nil
}

// Before returns the rows that are gone: those that were deleted, and the updated ones as they were.
func (c ChangesOf[T]) Before() (rows []T) {
	for _, change := range c {
		if change.Before != nil {
			rows = append(rows, *change.Before)
		}
	}
	return rows
}

// After returns the rows that are new: those that were inserted, and the updated ones as they are.
func (c ChangesOf[T]) After() (rows []T) {
	for _, change := range c {
		if change.After != nil {
			rows = append(rows, *change.After)
		}
	}
	return rows
}
