package firn

import (
	"io/fs"

	"github.com/firnlib/firn/pipe"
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
