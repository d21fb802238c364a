package report

import (
	"iter"

	"github.com/mattn/go-runewidth"

	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/kit/grid"
	"github.com/firnlib/firn/internal/kit/lineage"
	"github.com/firnlib/firn/internal/query/capture"
	"github.com/firnlib/firn/storage"
)

const (
	sampleRows  = 5
	longestCell = 80
)

// A sample is the size and the first rows of a table or stream.
type sample struct {
	Name    string
	Count   int
	Problem string // why it cannot be read
	grid.Grid
}

func rowsOf(pl *lineage.Pipeline, table *catalog.Object, name string) sample {
	rows, err := pl.Tx.Read(table.Table())
	if err != nil {
		return sample{Name: name, Problem: err.Error()}
	}
	return sample{Name: name, Count: rows.Len(), Grid: firstRows(pl, namesOf(rows.Columns()), rows.Batches())}
}

func changesOf(pl *lineage.Pipeline, s *lineage.Stream, name string) sample {
	changes, err := s.Stream().Peek(pl.Tx)
	if err != nil {
		return sample{Name: name, Problem: err.Error()}
	}
	columns := append(namesOf(changes.Columns()), capture.MetadataNames[:2]...) // a row's id tells a reader nothing
	return sample{Name: name, Count: changes.Len(), Grid: firstRows(pl, columns, changes.Batches())}
}

func namesOf(columns []storage.Column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

func firstRows(pl *lineage.Pipeline, columns []string, batches iter.Seq[storage.Columns]) grid.Grid {
	g := grid.Grid{Columns: columns}
	settings := private.Of(pl.Tx).Store().Settings()
	for batch := range batches {
		for i := range batch.Len {
			if len(g.Rows) == sampleRows {
				return g
			}
			row := make([]string, len(columns))
			for c := range row {
				cell := grid.Cell((*value.Vector)(batch.Vectors[c]).Get(i), settings)
				row[c] = runewidth.Truncate(cell, longestCell, "…")
			}
			g.Rows = append(g.Rows, row)
		}
	}
	return g
}
