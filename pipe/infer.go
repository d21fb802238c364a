package pipe

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/codec"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
)

// A Field is a column that [Service.Infer] found.
type Field struct {
	Name     string
	Type     storage.Type
	Nullable bool
	Position int      // in a CSV record, from 1
	Files    []string // that have it
}

// An Inference says how [Service.Infer] reads.
type Inference struct {
	Format     Format
	IgnoreCase bool // names that differ in case are one, in upper case
	MaxRecords int  // of each file; 0 for all
}

type inferrer struct {
	Inference
	service  *Service
	lenient  bool // records that cannot be loaded are passed over
	fields   []Field
	index    map[string]int
	settings *value.Settings
}

// Infer is INFER_SCHEMA: it returns the top-level fields of files, each with the narrowest type that holds its values.
func (s *Service) Infer(ctx context.Context, files []File, how Inference) ([]Field, error) {
	in := s.newInferrer(how)
	err := how.Format.Check()
	for i := 0; i < len(files) && err == nil; i++ {
		err = in.read(ctx, files[i])
	}
	return in.result(), err
}

func (s *Service) newInferrer(how Inference) *inferrer {
	return &inferrer{Inference: how, service: s, index: map[string]int{}, settings: how.Format.settings(private.Of(s.store).Settings())}
}

func (in *inferrer) read(ctx context.Context, f File) error {
	if in.Format.hasSchema() {
		return in.readSchema(f)
	}
	return in.service.scan(ctx, f, &in.Format, nil, in.readRows)
}

// result returns the fields found so far. One that has had only NULLs is text.
func (in *inferrer) result() []Field {
	fields := slices.Clone(in.fields)
	for i := range fields {
		if fields[i].Type.Kind == value.Null {
			fields[i].Type = storage.Text
		}
	}
	return fields
}

func (in *inferrer) note(file File, name string, position int, t storage.Type, nullable bool) {
	if in.IgnoreCase {
		name = value.Upper(name)
	}
	i, known := in.index[name]
	if !known {
		i = len(in.fields)
		name = strings.Clone(name)
		in.index[name] = i
		in.fields = append(in.fields, Field{Name: name, Position: position})
	}
	f := &in.fields[i]
	f.Type = widen(f.Type, t)
	f.Nullable = f.Nullable || nullable
	if !slices.Contains(f.Files[max(len(f.Files)-1, 0):], file.key()) {
		f.Files = append(f.Files, file.key())
	}
}

func (in *inferrer) readSchema(f File) error {
	reader, err := codec.Readers.Find(string(in.Format.Type))
	if err != nil {
		return err
	}
	stored, err := f.Open()
	if err != nil {
		return fault.In(err, f.Name(), "", 0)
	}
	defer stored.Close()
	file, size, err := in.Format.randomAccess(stored, f.Size)
	if err != nil {
		return fault.In(err, f.Name(), "", 0)
	}
	columns, err := reader.Columns(file, size, in.Format.codecOptions())
	for _, c := range columns {
		in.note(f, c.Name, 0, c.Type, c.Nullable)
	}
	return fault.In(err, f.Name(), "", 0)
}

func (in *inferrer) readRows(r *Rows) error {
	for i := range r.records {
		switch rec := &r.records[i]; {
		case in.MaxRecords > 0 && r.before+i >= in.MaxRecords:
			return errStop
		case in.lenient && (rec.reject != nil || !in.Format.IsCSV() && r.values[i].Holds() != value.Object):
		case rec.reject != nil:
			return r.rejects(1)[0].Err()
		case !in.Format.IsCSV() && r.values[i].Holds() != value.Object:
			return fault.Value("INFER_SCHEMA needs each record of '%s' to be an object. If the file is one array, set STRIP_OUTER_ARRAY = TRUE.", r.file.Name())
		case !in.Format.IsCSV():
			for key, field := range r.values[i].Fields() {
				in.note(r.file, key, 0, in.typeOf(field.Unwrap()), true)
			}
		case r.header != nil && int(rec.fields) != len(r.header) && !in.Format.AnyFieldCount:
			r.refuse(i, int(rec.at), errFieldCount(int(rec.fields), "header", len(r.header)), "", countHint)
			return r.rejects(1)[0].Err()
		default:
			width := max(int(rec.fields), len(r.header))
			if in.lenient { // a field with no heading is not loaded by name
				width = len(r.header)
			}
			for n := range width {
				name := "c" + strconv.Itoa(n+1)
				t := storage.Type{}
				if n < len(r.header) {
					name = r.header[n]
				}
				if text, ok := r.field(rec, n); ok {
					t = in.typeOfText(text)
				}
				in.note(r.file, name, n+1, t, true)
			}
		}
	}
	return nil
}

func (in *inferrer) typeOfText(text string) storage.Type {
	if _, err := value.ParseNumber(text); err == nil {
		whole, fraction, _ := strings.Cut(strings.TrimLeft(strings.TrimSpace(text), "+-"), ".")
		if digits := max(len(whole), 1) + len(fraction); digits <= value.MaxPrecision && !strings.ContainsAny(text, "eE") {
			return storage.Number(digits, len(fraction))
		}
		return storage.Float
	}
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return storage.Boolean
	}
	return in.typeOf(value.NewText(text))
}

func (in *inferrer) typeOf(v value.Value) storage.Type {
	switch v.Kind() {
	case value.Null:
		return storage.Type{}
	case value.Number:
		return in.typeOfText(v.String())
	case value.Text:
		if _, err := value.ParseNumber(v.Text()); err == nil {
			break
		}
		candidates := []storage.Type{storage.Date}
		if strings.Contains(v.Text(), ":") {
			candidates = []storage.Type{storage.Time, storage.TimestampNTZ}
		}
		for _, t := range candidates {
			if _, err := value.Cast(v, t, in.settings); err == nil {
				return t
			}
		}
	}
	return v.Kind().Type()
}

// widen returns a type for the values of both a and b.
func widen(a, b storage.Type) storage.Type {
	switch {
	case a == b || b.Kind == value.Null:
		return a
	case a.Kind == value.Null:
		return b
	case a.Kind == value.Number && b.Kind == value.Number:
		scale := max(a.Scale, b.Scale)
		if precision := max(a.Precision-a.Scale, b.Precision-b.Scale) + scale; precision <= value.MaxPrecision {
			return storage.Number(precision, scale)
		}
		return storage.Float
	case a.Kind.IsNumeric() && b.Kind.IsNumeric():
		return storage.Float
	case a.Kind.IsSemiStructured() || b.Kind.IsSemiStructured():
		return storage.Variant
	case a.Kind == value.Date && b.Kind.IsTimestamp() || b.Kind == value.Date && a.Kind.IsTimestamp():
		return storage.TimestampNTZ
	}
	return storage.Text
}
