package pipe

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/codec"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// An Unload is COPY INTO a location. Its zero fields are Snowflake's defaults.
type Unload struct {
	To     Location // a folder, or the start of the files' names; with Single, the name
	Format Format

	Header, Single, Overwrite bool
	MaxFileSize               int    // bytes before compression; 16 MB, unless set
	Tag                       string // goes into each name, as INCLUDE_QUERY_ID has it
	// Partitioned says that the rows have one more vector than there are columns: the folder of each, as text.
	Partitioned bool

	hidden[session]
}

// Unloaded describes a file that was written.
type Unloaded struct {
	Path                    string
	Rows, InputBytes, Bytes int
}

// Unload writes rows to files. No rows make no file; a failure before the first write leaves none.
func (s *Service) Unload(u Unload, columns []storage.Column, rows []storage.Columns) (files []Unloaded, err error) {
	if err := u.check(columns, rows); err != nil {
		return nil, err
	}
	session := u.session()
	session.Settings = u.Format.settings(session.or(private.Of(s.store)))
	var contents [][]byte
	folders, parts := u.partition(rows, len(columns))
	for _, folder := range folders {
		pieces, err := u.encode(columns, parts[folder])
		if err != nil {
			return nil, err
		}
		for i, p := range pieces {
			data := p.data
			if u.Format.Type != Parquet {
				data, err = compress(data, u.Format.Compression)
				if err != nil {
					return nil, err
				}
			}
			files = append(files, Unloaded{u.name(folder, i), p.rows, len(p.data), len(data)})
			contents = append(contents, data)
		}
	}
	for _, f := range files {
		if _, err := s.Stat(u.To.At(f.Path)); err == nil && !u.Overwrite {
			return nil, fault.UnloadTargetExists.Errorf("Files already existing at the unload destination: %s. Use overwrite option to force unloading.", u.To)
		}
	}
	for i := 0; i < len(files) && err == nil; i++ {
		err = s.write(u.To.At(files[i].Path), contents[i], 0)
	}
	return files, err
}

func (u *Unload) check(columns []storage.Column, rows []storage.Columns) error {
	f := &u.Format
	width := len(columns)
	if u.Partitioned {
		width++
	}
	for _, b := range rows {
		if len(b.Vectors) != width || slices.ContainsFunc(b.Vectors, func(v *storage.Vector) bool { return v == nil || v.Len() != b.Len }) {
			return fault.Invalid("a batch to unload must have %d vectors of %d rows", width, b.Len)
		}
		if u.Partitioned && b.Vectors[width-1].Type().Kind != value.Text {
			return fault.Invalid("the folders of a partitioned unload must be text, not %s", b.Vectors[width-1].Type())
		}
	}
	switch {
	case f.Type == JSON && (len(columns) != 1 || !columns[0].Type.Kind.IsSemiStructured()):
		return fault.UnsupportedUnload.Errorf("Unsupported feature 'unloading of more than one column or non-json values'. Select one VARIANT, such as OBJECT_CONSTRUCT(*).")
	case u.Partitioned && (u.Single || u.Overwrite), u.Tag != "" && (u.Single || u.Overwrite):
		return fault.Invalid("PARTITION BY and INCLUDE_QUERY_ID cannot be used with SINGLE = TRUE or OVERWRITE = TRUE")
	case f.Type == Avro:
		return fault.UnsupportedUnload.Errorf("Unsupported feature 'unloading to AVRO'. Unload CSV, JSON or Parquet.")
	case f.Compression == Bzip2, f.Type == Parquet && (f.Compression == Gzip || f.Compression == "LZO"):
		return fault.Unsupported("unloading with COMPRESSION = %s", f.Compression)
	}
	return f.Check()
}

// partition groups rows by folder, in the order first met.
func (u *Unload) partition(rows []storage.Columns, width int) (folders []string, parts map[string][]store.Columns) {
	parts = map[string][]store.Columns{}
	for _, batch := range rows {
		picked := map[string][]int32{}
		vectors := rel.InnerVectors(batch.Vectors)
		for i := range batch.Len {
			folder := ""
			if u.Partitioned {
				folder = "__NULL__"
				if !vectors[width].IsNull(i) {
					folder = vectors[width].Text(i)
				}
			}
			if picked[folder] == nil && parts[folder] == nil {
				folders = append(folders, folder)
			}
			picked[folder] = append(picked[folder], int32(i))
		}
		for folder, indexes := range picked {
			part := store.Columns{Len: len(indexes)}
			for _, v := range vectors[:width] {
				part.Vectors = append(part.Vectors, v.Gather(indexes))
			}
			parts[folder] = append(parts[folder], part)
		}
	}
	return folders, parts
}

func (u *Unload) name(folder string, n int) string {
	name := u.To.Path
	f := &u.Format
	if u.Partitioned {
		name = u.To.Join(folderOf(folder)).Path
	}
	if name == "" || strings.HasSuffix(name, "/") {
		name += "data"
	}
	if u.Single {
		return name
	}
	if u.Tag != "" {
		name += "_" + u.Tag
	}
	extension := cmp.Or(strings.TrimPrefix(f.Extension, "."), strings.ToLower(string(cmp.Or(f.Type, CSV))))
	switch {
	case f.Compression == Uncompressed:
	case f.Type == Parquet:
		extension = "snappy." + extension
	default:
		extension += suffixes[f.Compression]
	}
	return fmt.Sprintf("%s_0_0_%d.%s", name, n, extension)
}

// A piece is the content of one file, before compression.
type piece struct {
	data []byte
	rows int
}

func (u *Unload) encode(columns []storage.Column, rows []store.Columns) (pieces []piece, err error) {
	if u.Format.Type == Parquet {
		return u.encodeParquet(columns, rows)
	}
	p := newCSVParser(&u.Format)
	limit := cmp.Or(u.MaxFileSize, 16<<20)
	var header []byte
	row := make([]value.Value, len(columns))
	if u.Header && u.Format.IsCSV() {
		for c, column := range columns {
			row[c] = value.NewText(column.Name)
		}
		header, err = p.appendRecord(nil, row, u.session().Settings)
		if err != nil {
			return nil, err
		}
	}
	for _, batch := range rows {
		for i := range batch.Len {
			if len(pieces) == 0 || !u.Single && len(pieces[len(pieces)-1].data) >= limit {
				pieces = append(pieces, piece{data: bytes.Clone(header)})
			}
			for c := range row {
				row[c] = batch.Vectors[c].Get(i)
			}
			out := &pieces[len(pieces)-1]
			out.rows++
			if u.Format.Type == JSON {
				out.data = append(value.AppendJSON(out.data, cmp.Or(row[0], value.JSONNull), u.session().Settings), '\n')
				continue
			}
			out.data, err = p.appendRecord(out.data, row, u.session().Settings)
			if err != nil {
				return nil, err
			}
		}
	}
	return pieces, nil
}

// appendRecord writes a record that p reads back as it was.
func (p *csvParser) appendRecord(dst []byte, row []value.Value, s *value.Settings) ([]byte, error) {
	for c, v := range row {
		if c > 0 {
			dst = append(dst, p.field...)
		}
		text := string(value.AppendText(nil, v, s))
		switch k := v.Kind(); {
		case v.IsNull() && len(p.nulls) > 0:
			dst = append(dst, p.nulls[0]...)
		case v.IsNull():
		case p.quote >= 0 && !k.IsNumeric() && k != value.Boolean:
			dst = append(dst, byte(p.quote))
			for i := range len(text) {
				if c := int(text[i]); c == p.quote && p.escape < 0 {
					dst = append(dst, text[i])
				} else if c == p.quote || c == p.escape {
					dst = append(dst, byte(p.escape))
				}
				dst = append(dst, text[i])
			}
			dst = append(dst, byte(p.quote))
		case text == "" && !p.KeepEmpty:
			return nil, fault.UnloadEmptyString.Errorf("Cannot unload empty string without file format option field_optionally_enclosed_by being specified, or empty_field_as_null = false.")
		default:
			for i := 0; i < len(text); i++ {
				if n := p.recordEnd(text[i:]); n > 0 || int(text[i]) == p.unenclosed || p.fieldEnd(text[i:]) {
					if p.unenclosed < 0 {
						return nil, fault.Value("Cannot unload '%.100s', which holds a delimiter, without FIELD_OPTIONALLY_ENCLOSED_BY or ESCAPE_UNENCLOSED_FIELD.", text)
					}
					rest := max(n-1, 0) // one escape covers a whole record delimiter
					dst = append(append(dst, byte(p.unenclosed)), text[i:i+rest]...)
					i += rest
				}
				dst = append(dst, text[i])
			}
		}
	}
	return append(dst, p.record...), nil
}

func (u *Unload) encodeParquet(columns []storage.Column, rows []store.Columns) ([]piece, error) {
	parquet, err := codec.Writers.Find(string(Parquet))
	if err != nil {
		return nil, err
	}
	fields := make([]codec.Column, len(columns))
	for i, c := range columns {
		fields[i] = codec.Column{Name: c.Name, Type: c.Type, Nullable: true}
		if !u.Header {
			fields[i].Name = fmt.Sprint("_COL_", i)
		}
	}
	var batches [][]*value.Vector
	var file bytes.Buffer
	n := 0
	for _, batch := range rows {
		batches = append(batches, batch.Vectors)
		n += batch.Len
	}
	err = parquet.Write(&file, fields, batches)
	return []piece{{file.Bytes(), n}}, err
}
