package pipe

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"unsafe"

	"github.com/firnlib/firn/internal/base/codec"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/parallel"
	"github.com/firnlib/firn/internal/base/value"
)

// A parser finds the records of a text format.
type parser interface {
	// start reads what comes before the first record. whole is false if it needs more text.
	start(file *reading, text string, last bool) (used int, whole bool)
	// parse fills r from r.text, and returns how much of it the whole records take. last says that the file ends there.
	parse(r *Rows, last bool) (used int)
	// terminator is what probably ends a record.
	terminator() string
}

// chunkBytes is about how much text one core parses at a time. It changes speed, never results.
var chunkBytes = 256 << 10

// windowChunks is how many chunks are parsed at a time. It does not follow GOMAXPROCS, since
// where batches end decides who draws what when a COPY calls RANDOM or NEXTVAL twice.
const windowChunks = 16

// maxRecordBytes bounds the text held for one record, so that offsets fit 32 bits.
const maxRecordBytes = 512 << 20

var spareRows = sync.Pool{New: func() any { return new(Rows) }}

// errStop ends a scan early, and is no failure.
var errStop = errors.New("stop reading")

// A scan reads one file as a stream.
//
// It cuts a window of text into chunks at record delimiters and parses them on all
// cores. A cut is a guess, since the delimiter may be quoted: a chunk that ends
// inside a record voids those after it, and the file goes on one chunk at a time.
type scan struct {
	reading
	// prepare, if set, runs on any goroutine, before Rows know their place in the file. consume runs in order.
	prepare  func(*Rows)
	consume  func(*Rows) error
	progress func(Progress)

	stored              countingReader
	lines, column, rows int
}

type countingReader struct {
	io.Reader
	n int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += int64(n)
	return n, err
}

func (s *Service) scan(ctx context.Context, f File, format *Format, prepare func(*Rows), consume func(*Rows) error) error {
	stored, err := f.Open()
	if err != nil {
		return fault.Invalid("cannot read '%s': %w", f.Name(), err)
	}
	defer stored.Close()
	sc := &scan{
		reading: reading{file: f, format: format, started: s.store.Now()},
		prepare: prepare, consume: consume, progress: s.progress, stored: countingReader{Reader: stored},
	}
	switch format.Type {
	case Parquet, Avro:
		err = sc.readWithCodec(ctx, stored)
	case JSON:
		err = sc.readText(ctx, jsonParser{format})
	default:
		err = sc.readText(ctx, newCSVParser(format))
	}
	if errors.Is(err, errStop) {
		return nil
	}
	return err
}

// Read calls each with the records of files in turn, as a query on a stage sees them. It stops at the first malformed one.
func (s *Service) Read(ctx context.Context, files []File, format Format, each func(*Rows) error) error {
	err := format.Check()
	for i := 0; i < len(files) && err == nil; i++ {
		err = s.scan(ctx, files[i], &format, nil, func(r *Rows) error {
			if good := r.firstReject(); good > 0 {
				if err := each(r.slice(0, good)); err != nil {
					return err
				}
			}
			if r.bad > 0 {
				return r.rejects(1)[0].Err()
			}
			return nil
		})
	}
	return err
}

func (sc *scan) deliver(r *Rows) error {
	r.lines = sc.lines
	r.column = sc.column
	r.before = sc.rows
	sc.column = columnAfter(sc.column, r.text)
	sc.lines = sc.lines + strings.Count(r.text, "\n")
	sc.rows += r.Len()
	if r.Len() == 0 {
		return nil
	}
	return sc.consume(r)
}

func (sc *scan) report() {
	if sc.progress != nil {
		sc.progress(Progress{File: sc.file.Name(), Read: sc.stored.n, Size: sc.file.Size, Rows: sc.rows})
	}
}

// unreadable delivers a fault of the whole file as one rejected record, so that ON_ERROR applies to it.
func (sc *scan) unreadable(cause error, hint string) error {
	if errors.Is(cause, fault.ErrUnsupported) {
		return fault.In(cause, sc.file.Name(), "", 0)
	}
	r := &Rows{reading: &sc.reading}
	r.refuse(r.addValue(0, value.Value{}), 0, fault.UnreadableFile.Errorf("Invalid data encountered while reading the file: %v", cause), "", hint)
	if sc.prepare != nil {
		sc.prepare(r)
	}
	return sc.deliver(r)
}

func (sc *scan) readText(ctx context.Context, p parser) error {
	const hint = "check COMPRESSION and ENCODING"
	source, err := sc.format.decode(&sc.stored)
	if err != nil {
		return sc.unreadable(err, hint)
	}
	var window bytes.Buffer
	chunks := windowChunks
	window.Grow(int(min(sc.file.Size, int64(chunks*chunkBytes))) + bytes.MinRead)
	for started, last := false, false; !last || window.Len() > 0; {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if window.Len() > maxRecordBytes {
			return fault.New(fault.ErrLimit, "'%s' has a record of more than %d bytes after line %d", sc.file.Name(), maxRecordBytes, sc.lines)
		}
		// What is left over is part of one record. Doubling it keeps a long one from being parsed over and over.
		_, err := io.CopyN(&window, source, int64(max(chunks*chunkBytes, window.Len())))
		last = err != nil
		if last && !errors.Is(err, io.EOF) {
			return sc.unreadable(err, hint)
		}
		text := unsafe.String(unsafe.SliceData(window.Bytes()), window.Len())
		if !started {
			var used int
			used, started = p.start(&sc.reading, text, last)
			if !started {
				continue
			}
			sc.lines = strings.Count(text[:used], "\n")
			text = text[used:]
			window.Next(used)
		}
		used, missed, err := sc.readChunks(p, cut(text, p.terminator(), chunks, last), last)
		if err != nil {
			return err
		}
		window.Next(used)
		if missed {
			chunks = 1
		}
		sc.report()
	}
	return nil
}

// cut divides text into at most n chunks that end in the terminator. What follows the last one is left out, unless the file ends there.
func cut(text, terminator string, n int, last bool) (chunks []string) {
	if end := strings.LastIndex(text, terminator); !last && end < 0 {
		return nil
	} else if !last {
		text = text[:end+len(terminator)]
	}
	for terminator != "" && len(chunks) < n-1 && len(text) > chunkBytes {
		end := strings.Index(text[chunkBytes:], terminator)
		end += chunkBytes + len(terminator)
		if end < chunkBytes+len(terminator) || end == len(text) {
			break
		}
		chunks = append(chunks, text[:end])
		text = text[end:]
	}
	return append(chunks, text)
}

// readChunks returns how much of the chunks it delivered, and whether a cut fell inside a record.
func (sc *scan) readChunks(p parser, chunks []string, last bool) (used int, missed bool, err error) {
	parsed := make([]*Rows, len(chunks))
	_ = parallel.Do(len(chunks), func(i int) error { // no step fails
		r := spareRows.Get().(*Rows)
		r.reading = &sc.reading
		r.text = chunks[i]
		parsed[i] = r
		r.text = r.text[:p.parse(r, last && i == len(chunks)-1)]
		if sc.prepare != nil {
			sc.prepare(r)
		}
		return nil
	})
	for i, r := range parsed {
		if !missed && err == nil {
			used += len(r.text)
			missed = len(r.text) < len(chunks[i])
			err = sc.deliver(r)
		}
		*r = Rows{records: r.records[:0], spans: r.spans[:0], unescaped: r.unescaped[:0]}
		spareRows.Put(r)
	}
	return used, missed, err
}

// randomAccess returns a file that can be read at any offset, and its size. It holds the file in memory only if it must.
func (f *Format) randomAccess(stored io.Reader, size int64) (_ io.ReaderAt, _ int64, err error) {
	if f.Type == Avro { // unlike Parquet, it may be compressed as a whole
		stored, err = decompress(stored, f.Compression)
		if err != nil {
			return nil, 0, err
		}
	}
	if at, ok := stored.(io.ReaderAt); ok {
		return at, size, nil
	}
	data, err := io.ReadAll(stored)
	return bytes.NewReader(data), int64(len(data)), err
}

func (sc *scan) readWithCodec(ctx context.Context, stored io.Reader) error {
	const batchRows = 8192
	reader, err := codec.Readers.Find(string(sc.format.Type))
	if err != nil {
		return err
	}
	file, size, err := sc.format.randomAccess(stored, sc.file.Size)
	if err != nil {
		return sc.unreadable(err, "")
	}
	r := &Rows{reading: &sc.reading}
	var failed error
	flush := func() error {
		if sc.prepare != nil {
			sc.prepare(r)
		}
		failed = sc.deliver(r)
		if failed == nil && ctx.Err() != nil {
			failed = context.Cause(ctx)
		}
		r = &Rows{reading: &sc.reading}
		sc.report()
		return failed
	}
	err = reader.Read(file, size, sc.format.codecOptions(), func(v value.Value) error {
		r.addValue(0, v)
		if r.Len() == batchRows {
			return flush()
		}
		return nil
	})
	sc.stored.n = sc.file.Size
	switch {
	case failed != nil:
		return failed
	case err != nil:
		return sc.unreadable(err, "check the format's TYPE")
	}
	return flush()
}
