package native

import (
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
	"github.com/firnlib/firn/vault/internal/layout"
)

// A schema finds the objects of a vault by name, as SQL would, so a loader
// works in any fork or clone, and follows a stream that has been replaced.
type schema struct {
	tx *storage.Tx
	id store.ID
}

func (s schema) find(kind catalog.Kind, name string) (*catalog.Object, error) {
	if o := catalog.Child(s.tx, s.id, kind, name); o != nil && o.Kind == kind {
		return o, nil
	}
	return nil, fault.In(fault.New(fault.ErrNotFound, "%s '%s' does not exist.", kind.Title(), name), name, "", 0)
}

func (s schema) stream(name string) (stream.Stream, error) {
	o, err := s.find(catalog.Stream, name)
	if err != nil {
		return 0, err
	}
	return o.Stream(), nil
}

func (s schema) hasData(streams []string) (bool, error) {
	for _, name := range streams {
		changes, err := s.stream(name)
		if err != nil {
			return false, err
		}
		if has, err := changes.HasData(s.tx); has || err != nil {
			return has, err
		}
	}
	return false, nil
}

// lock locks a table and reads it.
func (s schema) lock(name string, columns []storage.Column) (*target, error) {
	o, err := s.find(catalog.Table, name)
	if err != nil {
		return nil, err
	}
	if err := s.tx.LockTable(o.Table()); err != nil {
		return nil, err
	}
	return openTarget(s.tx, o, columns)
}

// read reads a table that the loader does not write.
func (s schema) read(c *layout.Companion) (*target, error) {
	o, err := s.find(catalog.Table, c.Name)
	if err != nil {
		return nil, err
	}
	return openTarget(s.tx, o, c.Columns)
}

func settingsOf(tx *storage.Tx) *value.Settings { return private.Of(tx).Store().Settings() }

func errAltered(object string, c storage.Column) error {
	return fault.In(fault.Invalid("The column is not the %s that the vault deployed.", c.Type), object, c.Name, 0)
}
