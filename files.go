package firn

import (
	"context"
	"io/fs"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/pipe/fixture"
	"github.com/firnlib/firn/storage"
)

// WithFiles passes options to the account's file service, such as [pipe.WithProgress].
func WithFiles(options ...pipe.Option) Option {
	return func(c *config) { c.files = append(c.files, options...) }
}

// WithoutLocalFiles keeps SQL away from the local file system: file:// stages, PUT and GET fail. Mounts still work.
func WithoutLocalFiles() Option { return WithFiles(pipe.WithoutLocalFiles()) }

// Files returns what holds the account's staged files and runs its pipes.
func (a *Account) Files() *pipe.Service { return a.engine.Files }

// Mount shows the files of fsys below a cloud URL, such as s3://bucket/raw/, so
// that stages keep their production URLs. fsys is never written.
func (a *Account) Mount(url string, fsys fs.FS) error { return a.Files().Mount(url, fsys) }

// PutFile lands a file at a URL such as s3://bucket/raw/a.csv. A pipe that listens there loads it [pipe.Latency] later.
func (a *Account) PutFile(url string, data []byte) error { return a.Files().Put(url, data) }

// LoadFixture adds the rows of a CSV, TSV, JSON or Parquet file to a table by its header, however
// the file was saved, and returns their number. A load that fails changes nothing. See package [fixture].
func (a *Account) LoadFixture(ctx context.Context, table, fileName string, data []byte, options fixture.Options) (rows int, err error) {
	err = a.Update(ctx, func(tx *storage.Tx) error {
		o, err := a.context().Lookup(tx, table, catalog.Table)
		if err == nil {
			rows, err = fixture.Load(tx, o.Table(), fileName, data, options)
		}
		return err
	})
	return rows, err
}
