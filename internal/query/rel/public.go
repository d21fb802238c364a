package rel

import (
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// Public returns rows as users see them.
func Public(rows store.Columns) storage.Columns {
	return storage.Columns{Len: rows.Len, Vectors: PublicVectors(rows.Vectors)}
}

// PublicVectors returns vectors as users see them.
func PublicVectors(vectors []*value.Vector) []*storage.Vector {
	public := make([]*storage.Vector, len(vectors))
	for i, v := range vectors {
		public[i] = (*storage.Vector)(v)
	}
	return public
}

// InnerVectors undoes [PublicVectors].
func InnerVectors(public []*storage.Vector) []*value.Vector {
	vectors := make([]*value.Vector, len(public))
	for i, v := range public {
		vectors[i] = (*value.Vector)(v)
	}
	return vectors
}
