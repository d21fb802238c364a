// Package avro lets firn load and query Avro container files. Import it for its effect:
//
//	import _ "github.com/firnlib/firn/ext/avro"
//
// Blocks may be compressed with deflate, Snappy or Zstandard. A decimal is read as a
// NUMBER, and any other logical type as the number or text that it is stored as.
package avro

import (
	"errors"
	"fmt"
	"io"

	"github.com/hamba/avro/v2"
	"github.com/hamba/avro/v2/ocf"
	"github.com/klauspost/compress/zstd"

	"github.com/firnlib/firn/internal/base/codec"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

func init() { codec.Readers["AVRO"] = format{} }

type format struct{}

// A container is an open file, just past its header.
type container struct {
	*avro.Reader
	ocf.Header
	schema avro.Schema
}

// limited keeps a damaged length from asking for more memory than any value may have.
var limited = avro.WithReaderConfig(avro.Config{MaxByteSliceSize: value.MaxTextLength}.Freeze())

func open(file io.ReaderAt, size int64) (c container, err error) {
	c.Reader = avro.NewReader(io.NewSectionReader(file, 0, size), 64<<10, limited)
	if c.Peek() == 'O' {
		c.ReadVal(ocf.HeaderSchema, &c.Header)
	}
	if c.Error != nil || string(c.Magic[:]) != "Obj\x01" {
		return c, errors.New("it does not start with the header of an Avro container file")
	}
	// A cache of its own, since two files may give one name to different records.
	c.schema, err = avro.ParseBytesWithCache(c.Meta["avro.schema"], "", &avro.SchemaCache{})
	return c, err
}

func (c container) decompress(block []byte) ([]byte, error) {
	switch name := ocf.CodecName(c.Meta["avro.codec"]); name {
	case "", ocf.Null:
		return block, nil
	case ocf.Deflate:
		return new(ocf.DeflateCodec).Decode(block)
	case ocf.Snappy:
		return new(ocf.SnappyCodec).Decode(block)
	case ocf.ZStandard:
		return zstd.DecodeTo(nil, block)
	default:
		return nil, fault.Unsupported("Avro blocks that are compressed with %.20s", name)
	}
}

func (format) Columns(file io.ReaderAt, size int64, _ codec.Options) (columns []codec.Column, err error) {
	c, err := open(file, size)
	if err != nil {
		return nil, err
	}
	record, ok := c.schema.(*avro.RecordSchema)
	if !ok {
		return nil, fault.Value("the rows of the Avro file are not records, and so have no columns")
	}
	for _, field := range record.Fields() {
		t, nullable := typeOf(field.Type())
		columns = append(columns, codec.Column{Name: field.Name(), Type: t, Nullable: nullable})
	}
	return columns, nil
}

func (format) Read(file io.ReaderAt, size int64, o codec.Options, row func(value.Value) error) error {
	c, err := open(file, size)
	if err != nil {
		return err
	}
	d := decoder{Reader: avro.NewReader(nil, 0, limited), Options: o}
	for {
		c.Peek()
		if errors.Is(c.Error, io.EOF) {
			return nil
		}
		rows := c.ReadLong()
		block := c.ReadBytes()
		var sync [16]byte
		c.Read(sync[:])
		if c.Error != nil || sync != c.Sync || rows > maxItems {
			return errors.New("a block of the Avro file is cut short or damaged")
		}
		block, err = c.decompress(block)
		if err != nil {
			return err
		}
		d.Reset(block)
		for range rows {
			d.items = 0
			v := d.value(c.schema, 0)
			if d.Error != nil {
				return fmt.Errorf("in an Avro record: %w", d.Error)
			}
			if err := row(value.Wrap(v)); err != nil {
				return err
			}
		}
	}
}
