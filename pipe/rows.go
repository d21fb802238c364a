package pipe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
)

// Rows are consecutive records of one file. They are valid only during the call
// that they are passed to; the vectors that they return last.
type Rows struct {
	*reading
	text    string // the chunk that the records were cut from
	records []record
	// A CSV record's fields are spans; any other record is a value.
	spans     []span
	unescaped []byte
	values    []value.Value

	lines, before int // how many lines and records the file has before these
	column        int // how many characters of its first line come before text
	bad           int // how many of the records are rejected
	converted     []*value.Vector
}

// A reading is what the Rows of one file share.
type reading struct {
	file    File
	format  *Format
	header  []string // under PARSE_HEADER
	started time.Time
}

type record struct {
	at, first, fields int32 // its offset in text, its first span or its value, and how many spans it has
	number            int32 // within the chunk, from 0
	reject            *Reject
}

// A span is a field: from..to of text, or of unescaped.
type span struct {
	from, to uint32
	flags    uint8
}

const (
	spanNull uint8 = 1 << iota
	spanUnescaped
)

// A Reject is a record that cannot be loaded.
type Reject struct {
	Cause           *storage.Error
	Hint            string // the option that would accept it, or ""
	File            string
	Line, Character int    // where the fault is, both from 1
	Row, RowLine    int    // the record's number, and the line on which it starts
	Column          string // as in "ORDERS"["ID":1], or ""
	Record          string

	at int // offset in the chunk
}

// Err returns the error of a load that r aborts.
func (r *Reject) Err() error {
	e := *r.Cause
	e.Message += fmt.Sprintf("\n  File '%s', line %d, character %d\n  Row %d", r.File, r.Line, r.Character, r.Row)
	if r.Column != "" {
		e.Message += ", column " + r.Column
	}
	if r.Hint != "" {
		e.Message += "\n  To accept it, " + r.Hint + "."
	}
	e.Message += "\n  To load the other rows or files, use ON_ERROR = CONTINUE or SKIP_FILE."
	return &e
}

// Len returns the number of records.
func (r *Rows) Len() int { return len(r.records) }

func (r *Rows) spanText(s *span) string {
	if s.flags&spanUnescaped != 0 {
		return unsafe.String(unsafe.SliceData(r.unescaped), len(r.unescaped))[s.from:s.to]
	}
	return r.text[s.from:s.to]
}

// field returns field n, from 0, of a CSV record, and false if it is NULL.
func (r *Rows) field(rec *record, n int) (string, bool) {
	if n >= int(rec.fields) {
		return "", false
	}
	s := &r.spans[int(rec.first)+n]
	return r.spanText(s), s.flags&spanNull == 0
}

// Field returns $n: for CSV the nth field as text, NULL past the end; for other formats, $1 is the record as a VARIANT.
func (r *Rows) Field(n int) *storage.Vector {
	if !r.format.IsCSV() {
		v := value.NewVector(storage.Variant, r.Len())
		for _, rec := range r.records {
			if n == 1 {
				v.Append(r.values[rec.first])
			} else {
				v.AppendNull()
			}
		}
		return (*storage.Vector)(v)
	}
	v := value.NewVector(storage.Text, r.Len())
	for i := range r.records {
		if text, ok := r.field(&r.records[i], max(n, 1)-1); ok && n > 0 {
			v.AppendText(text)
		} else {
			v.AppendNull()
		}
	}
	return (*storage.Vector)(v)
}

// Value returns each record as an external table's VALUE. For CSV that is an object with the keys c1, c2 and so on.
func (r *Rows) Value() *storage.Vector {
	if !r.format.IsCSV() {
		return r.Field(1)
	}
	v := value.NewVector(storage.Variant, r.Len())
	var fields []value.Field
	for i := range r.records {
		fields = fields[:0]
		for n := range int(r.records[i].fields) {
			if text, ok := r.field(&r.records[i], n); ok {
				fields = append(fields, value.Field{Key: "c" + strconv.Itoa(n+1), Value: value.NewText(text)})
			}
		}
		object, _ := value.NewObject(fields...) // the keys differ
		v.Append(value.Wrap(object))
	}
	return (*storage.Vector)(v)
}

// Metadata names a column that describes where a record came from.
type Metadata string

// The metadata columns.
const (
	FileName         Metadata = "METADATA$FILENAME"
	FileRowNumber    Metadata = "METADATA$FILE_ROW_NUMBER"
	FileContentKey   Metadata = "METADATA$FILE_CONTENT_KEY"
	FileLastModified Metadata = "METADATA$FILE_LAST_MODIFIED"
	StartScanTime    Metadata = "METADATA$START_SCAN_TIME"
)

// Type returns the type of the column, or the zero Type if m is none of the constants.
func (m Metadata) Type() storage.Type {
	switch m {
	case FileName, FileContentKey:
		return storage.Text
	case FileRowNumber:
		return storage.Number(18, 0)
	case FileLastModified:
		return storage.TimestampNTZ
	case StartScanTime:
		return storage.TimestampLTZ
	}
	return storage.Type{}
}

// Metadata returns a metadata column.
func (r *Rows) Metadata(m Metadata) *storage.Vector { return (*storage.Vector)(r.metadata(m)) }

func (r *Rows) metadata(m Metadata) *value.Vector {
	var same value.Value
	switch m {
	case FileRowNumber:
		numbers := make([]int64, r.Len())
		for i, rec := range r.records {
			numbers[i] = int64(r.before) + int64(rec.number) + 1
		}
		return value.FromWords(m.Type(), numbers, nil)
	case FileName:
		same = value.NewText(r.file.key())
	case FileContentKey:
		same = value.NewText(r.file.contentKey())
	case FileLastModified:
		same = value.NewTimestamp(value.TimestampNTZ, r.file.Modified.UTC())
	case StartScanTime:
		same = value.NewTimestamp(value.TimestampLTZ, r.started)
	}
	return value.Constant(m.Type(), same, r.Len())
}

// slice returns records from to to-1. Rejections show in both.
func (r *Rows) slice(from, to int) *Rows {
	part := *r
	part.records = r.records[from:to]
	return &part
}

// refuse rejects record i for a fault at an offset of the text, unless it is rejected already.
func (r *Rows) refuse(i, at int, cause error, column, hint string) {
	if rec := &r.records[i]; rec.reject == nil {
		e := fault.From(cause)
		e.Object = ""
		e.Column = ""
		e.Row = 0
		e.Line = 0
		e.Position = 0
		rec.reject = &Reject{Cause: e, Hint: hint, Column: column, at: at}
		r.bad++
	}
}

// offset returns where field n of record i starts, or else where the record does.
func (r *Rows) offset(i, n int) int {
	if rec := r.records[i]; 0 <= n && n < int(rec.fields) {
		if s := r.spans[int(rec.first)+n]; s.flags&spanUnescaped == 0 {
			return int(s.from)
		}
	}
	return int(r.records[i].at)
}

// rejects returns the first few rejected records, with their places in the file.
func (r *Rows) rejects(most int) (found []*Reject) {
	line := r.lines + 1
	counted := 0
	for i := 0; i < len(r.records) && len(found) < min(most, r.bad); i++ {
		rec := r.records[i]
		if rec.reject == nil {
			continue
		}
		reject := rec.reject
		start := int(rec.at)
		end := len(r.text)
		if i+1 < len(r.records) {
			end = int(r.records[i+1].at)
		}
		line = line + strings.Count(r.text[counted:start], "\n")
		counted = start
		reject.File = r.file.key()
		reject.Row = r.before + int(rec.number) + 1
		reject.Record = strings.Clone(r.text[start:end])
		reject.RowLine = line
		reject.Line = line + strings.Count(r.text[start:reject.at], "\n")
		reject.Character = columnAfter(r.column, r.text[:reject.at]) + 1
		found = append(found, reject)
	}
	return found
}

// columnAfter returns how many characters the current line has after text, given how many it had before.
func columnAfter(column int, text string) int {
	if end := strings.LastIndexByte(text, '\n'); end >= 0 {
		column = 0
		text = text[end+1:]
	}
	return column + utf8.RuneCountInString(text)
}

// firstReject returns the index of the first rejected record, or Len.
func (r *Rows) firstReject() int {
	if r.bad == 0 {
		return r.Len()
	}
	return slices.IndexFunc(r.records, func(rec record) bool { return rec.reject != nil })
}
