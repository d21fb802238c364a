package pipe

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
)

const (
	localScheme    = "file://"
	internalScheme = "stage://"
)

// A Location is the files of a stage whose paths start with Path. That is a
// plain prefix, not a folder: "sale" also takes "sale_line/a.csv", and ".." is literal.
type Location struct {
	Path string

	root  string // the stage's URL
	label string // what listings put before the path of an internal stage's file
}

// External returns the whole of a stage at an s3://, gcs://, azure:// or file:// URL.
func External(url string) (Location, error) {
	scheme, rest, _ := strings.Cut(url, "://")
	scheme = strings.ToLower(scheme)
	switch {
	case rest == "":
	case scheme == "file":
		folder, err := filepath.Abs(filepath.FromSlash(rest))
		return Location{root: localScheme + folderOf(filepath.ToSlash(folder))}, err
	case rest[0] == '/':
	case scheme == "s3", scheme == "s3gov", scheme == "s3china", scheme == "s3compat", scheme == "gcs", scheme == "azure":
		if !strings.Contains(rest, "/") {
			rest += "/"
		}
		return Location{root: scheme + "://" + rest}, nil
	}
	return Location{}, fault.InvalidURLPrefix.Errorf("invalid URL prefix found in: '%s'. Use s3://, gcs://, azure:// or file://, then a bucket or folder.", url)
}

// Internal returns the whole of an internal stage, which id tells from the
// others. Listings put name, if there is one, before each path.
func Internal(id uint64, name string) Location {
	l := Location{root: fmt.Sprint(internalScheme, id, "/")}
	if name != "" {
		l.label = name + "/"
	}
	return l
}

// At returns l's stage with another path.
func (l Location) At(path string) Location {
	l.Path = path
	return l
}

// IsInternal reports whether l is in an internal stage.
func (l Location) IsInternal() bool { return strings.HasPrefix(l.root, internalScheme) }

func (l Location) isLocal() bool { return strings.HasPrefix(l.root, localScheme) }

func (l Location) folder() string {
	return filepath.FromSlash(strings.TrimPrefix(l.root, localScheme))
}

// String returns l as listings spell it.
func (l Location) String() string {
	if l.IsInternal() {
		return l.label + l.Path
	}
	return l.url()
}

// url returns what the URLs of l's files start with.
func (l Location) url() string {
	if l.Path == "" {
		return l.root
	}
	return folderOf(l.root) + l.Path
}

// Join returns the place of a name below l.
func (l Location) Join(name string) Location {
	name = strings.TrimPrefix(name, "/")
	if l.Path == "" || name == "" {
		return l.At(l.Path + name)
	}
	return l.At(folderOf(l.Path) + name)
}

func folderOf(path string) string { return strings.TrimSuffix(path, "/") + "/" }

// parseFile splits the URL of one file into a stage and a path.
func parseFile(url string) (Location, error) {
	cut := strings.LastIndexByte(url, '/') + 1
	l, err := External(url[:cut])
	if err != nil || cut == len(url) {
		return l, fault.Invalid("'%s' is not the URL of a file, such as s3://bucket/folder/a.csv", url)
	}
	return l.At(url[cut:]), nil
}

// compilePattern returns a test of whole strings. An empty pattern passes all.
func compilePattern(pattern string) (func(string) bool, error) {
	if pattern == "" {
		return func(string) bool { return true }, nil
	}
	re, err := regexp.Compile(pattern)
	if err == nil {
		re, err = regexp.Compile(`^(?:` + pattern + `)$`)
	}
	if err != nil {
		return nil, fault.InvalidPattern.Errorf("Invalid regular expression: '%s', %w", pattern, err)
	}
	return re.MatchString, nil
}
