package spec

import (
	"maps"
	"strconv"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/storage"
)

// The records that an object can have as its Spec.

// IsSpec implements [catalog.Spec].
func (*Table) IsSpec() {}

// IsSpec implements [catalog.Spec].
func (*ExternalTable) IsSpec() {}

// IsSpec implements [catalog.Spec].
func (*View) IsSpec() {}

// IsSpec implements [catalog.Spec].
func (*Stream) IsSpec() {}

// IsSpec implements [catalog.Spec].
func (*Sequence) IsSpec() {}

// IsSpec implements [catalog.Spec].
func (*Policy) IsSpec() {}

// IsSpec implements [catalog.Spec].
func (*Routine) IsSpec() {}

// IsSpec implements [catalog.Spec].
func (*Pipe) IsSpec() {}

// IsSpec implements [catalog.Spec].
func (*Integration) IsSpec() {}

// Options returns the options of o as SQL would set them: its properties, and those
// that a stream or task keeps in its own definition. The caller must not change them.
func Options(tx *storage.Tx, o *catalog.Object) map[string]string {
	var own map[string]string
	switch o.Kind {
	case catalog.Stream:
		own = streamOptions(tx, o)
	case catalog.Task, catalog.Alert:
		own = taskOptions(tx, o)
	default:
		return o.Properties
	}
	maps.Copy(own, o.Properties)
	return own
}

// IntProperty returns a property of o that was checked to be a whole number, or otherwise if it is not set.
func IntProperty(o *catalog.Object, name string, otherwise int64) int64 {
	text, isSet := o.Properties[name]
	if !isSet {
		return otherwise
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	return otherwise
}
