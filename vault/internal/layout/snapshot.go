package layout

import (
	"slices"

	"github.com/firnlib/firn/storage"
)

// A Snapshot is a PIT or bridge table.
type Snapshot struct {
	*Standard
	Name, Task string
	Root       *Table
	Columns    []storage.Column // the root's key, the as-of time, then the others
	Satellites []*Table         // of a PIT
	Path       []Crossing       // of a bridge
	// Streams has, by the name of a table that s is made from, the stream on it.
	Streams map[string]string
}

// A Crossing is one step of a bridge.
type Crossing struct {
	Link, Effectivity *Table
	Enter, Leave      []string // columns of the link
	Kept              []string // the link's key and Leave
	Stored            []string // what the bridge calls each of Kept
}

// Reached returns the bridge's columns for the key of the hub that c leads to.
func (c Crossing) Reached() (columns []string) {
	for _, name := range c.Leave {
		columns = append(columns, c.Stored[slices.Index(c.Kept, name)])
	}
	return columns
}

// Times names the table of as-of times.
func (s *Snapshot) Times() string { return s.Name + "_AS_OF" }

// Watched returns the tables whose new rows change s.
func (s *Snapshot) Watched() []*Table {
	tables := append([]*Table{s.Root}, s.Satellites...)
	for _, c := range s.Path {
		for _, t := range [...]*Table{c.Link, c.Effectivity} {
			if t != nil && !slices.Contains(tables, t) {
				tables = append(tables, t)
			}
		}
	}
	return tables
}

// StreamNames returns the stream on the as-of times, and then those on the watched tables.
func (s *Snapshot) StreamNames() []string {
	names := []string{s.Streams[s.Times()]}
	for _, t := range s.Watched() {
		names = append(names, s.Streams[t.Name])
	}
	return names
}
