package exec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/pipe"
)

// A site is a location that a statement names, with its stage's defaults.
type site struct {
	pipe.Location
	owner               *catalog.Object // the stage or table; nil for a URL or the user's stage
	format, copyOptions string
}

// locate finds a location. privilege is READ or WRITE.
func locate(b *plan.Binder, l ast.Location, privilege string) (s site, err error) {
	switch {
	case l.URL != "":
		cut := strings.LastIndexByte(l.URL, '/') + 1
		if strings.HasSuffix(l.URL[:cut], "://") {
			cut = len(l.URL)
		}
		s.Location, err = pipe.External(l.URL[:cut])
		l.Path = l.URL[cut:]
	case l.User:
		s.Location = pipe.Internal(uint64(catalog.Root(b.Tx).ID), "")
	case l.Table:
		if s.owner, err = b.Find(catalog.Table, l.Stage); err == nil {
			s.Location, err = pipe.Internal(uint64(s.owner.ID), ""), b.Scope.Require(b.Tx, s.owner, catalog.Ownership)
			s.format, s.copyOptions = s.owner.Properties["STAGE_FILE_FORMAT"], s.owner.Properties["STAGE_COPY_OPTIONS"]
		}
	default:
		if s.owner, err = b.Find(catalog.Stage, l.Stage); err == nil {
			s.format, s.copyOptions = s.owner.Properties["FILE_FORMAT"], s.owner.Properties["COPY_OPTIONS"]
			s.Location, err = stageLocation(s.owner)
			_, barred := allowing(b.Tx, s.owner.Properties["STORAGE_INTEGRATION"], s.owner.Properties["URL"])
			err = cmp.Or(err, mayUse(b, s.owner, privilege), barred)
		}
	}
	s.Path = l.Path
	return s, plan.At(l, err)
}

// files runs PUT, GET, LIST and REMOVE.
func (st *statement) files(f *ast.Files) (*Result, error) {
	allowed, privilege := recorded("PATTERN"), "READ"
	switch f.Verb {
	case "PUT":
		allowed, privilege = options{"AUTO_COMPRESS": boolean, "OVERWRITE": boolean, "PARALLEL": between(1, 99),
			"SOURCE_COMPRESSION": oneOf("AUTO_DETECT", "GZIP", "BZ2", "BROTLI", "ZSTD", "DEFLATE", "RAW_DEFLATE", "NONE")}, "WRITE"
	case "GET":
		allowed["PARALLEL"] = between(1, 99)
	case "REMOVE":
		privilege = "WRITE"
	}
	given, err := checked(st.Binder, catalog.Kind(f.Verb), allowed, f.Options)
	if err != nil {
		return nil, err
	}
	at, err := locate(st.Binder, f.Stage, privilege)
	if err != nil {
		return nil, err
	}
	service := st.engine.Files
	local, isLocal := strings.CutPrefix(f.Local, "file://")
	switch {
	case f.Verb == "LIST" && st.confined:
		return nil, errConfined("LIST")
	case f.Local != "" && !isLocal:
		return nil, fault.Compilation("%s takes a file:// URL, not '%s'", f.Verb, f.Local)
	case f.Verb == "PUT":
		plain := given["AUTO_COMPRESS"] == "FALSE" || !slices.Contains([]string{"", "AUTO_DETECT", "NONE"}, given["SOURCE_COMPRESSION"])
		done, err := service.Upload(pipe.Upload{From: local, To: at.Location, Plain: plain, Overwrite: given["OVERWRITE"] == "TRUE"})
		list := newListing("source target source_size:int target_size:int source_compression target_compression status message")
		for _, u := range done {
			list.add(u.Source, u.Target, u.SourceSize, u.TargetSize, u.SourceCompression, u.TargetCompression, either(u.Skipped, "SKIPPED", "UPLOADED"), "")
		}
		return list, err
	case f.Verb == "GET":
		files, err := service.Download(at.Location, given["PATTERN"], local)
		list := newListing("file size:int status message")
		for _, file := range files {
			list.add(file.Path(), file.Size, "DOWNLOADED", "")
		}
		return list, err
	}
	files, err := service.List(at.Location, given["PATTERN"])
	if err != nil {
		return nil, err
	}
	if f.Verb == "REMOVE" {
		list := newListing("name result")
		for _, file := range files {
			list.add(file.Name(), "removed")
		}
		return list, service.Remove(files...)
	}
	list := newListing("name size:int md5 last_modified")
	for _, file := range files {
		sum, err := file.MD5()
		if err != nil {
			return nil, err
		}
		list.add(file.Name(), file.Size, sum, file.Modified.UTC().Format("Mon, 2 Jan 2006 15:04:05 GMT"))
	}
	return list, nil
}
