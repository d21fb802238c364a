package test

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"iter"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var recordAPI = flag.Bool("record-api", false, "rewrite testdata/api.txt")

// publicPackages loads the packages that users can import.
func publicPackages(t *testing.T) (packages []*types.Package) {
	exports := map[string]string{}
	load := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for line := range strings.Lines(goList(t, "-export", "-f", "{{.ImportPath}}\t{{.Name}}\t{{.Export}}", "./...")) {
		fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		if path := fields[0]; fields[1] != "main" && fields[2] != "" && !isInternal(path) && !strings.Contains(path, "/examples/") {
			exports[path] = fields[2]
			p, err := load.Import(path)
			require.NoError(t, err)
			packages = append(packages, p)
		}
	}
	return packages
}

func isInternal(path string) bool { return strings.Contains(path, "/internal/") }

// A line that leaves testdata/api.txt breaks somebody's program.
func TestExportedAPI(t *testing.T) {
	const record = "testdata/api.txt"
	var got []string
	aliases := map[string]string{}
	for _, p := range publicPackages(t) {
		got = append(got, apiOf(p)...)
		maps.Insert(aliases, aliasesOf(p))
	}
	for i, line := range got {
		got[i] = internalName.ReplaceAllStringFunc(line, func(name string) string {
			assert.NotEmpty(t, aliases[name], "users cannot name %s, in: %s", name, line)
			return aliases[name]
		})
	}
	slices.Sort(got)
	if *recordAPI {
		require.NoError(t, os.WriteFile(record, []byte(strings.Join(got, "\n")+"\n"), 0o644))
	}
	text, err := os.ReadFile(record)
	require.NoError(t, err)
	want := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	assert.Empty(t, without(want, got), "these were removed or changed, which breaks programs")
	assert.Empty(t, without(got, want), "these are new; to keep them for good, run: go test -run API ./internal/test -record-api")
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

// spell names a package by its name, or if it is internal by its path.
func spell(p *types.Package) string {
	if isInternal(p.Path()) {
		return p.Path()
	}
	return p.Name()
}

var internalName = regexp.MustCompile(regexp.QuoteMeta(module) + `(?:/vault)?/internal/[\w/]+\.\w+`)

// aliasesOf yields each type that p has an alias for, and the alias.
func aliasesOf(p *types.Package) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, name := range p.Scope().Names() {
			o, ok := p.Scope().Lookup(name).(*types.TypeName)
			if ok && o.IsAlias() && o.Exported() && !yield(types.TypeString(types.Unalias(o.Type()), spell), p.Name()+"."+name) {
				return
			}
		}
	}
}

// apiOf gives a line to each exported name, field and method, those of aliased types too.
func apiOf(p *types.Package) (lines []string) {
	add := func(name, kind string, t types.Type) {
		lines = append(lines, fmt.Sprintf("%s.%s %s %s", p.Name(), name, kind, types.TypeString(t, spell)))
	}
	for _, name := range p.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch o := p.Scope().Lookup(name).(type) {
		case *types.Const:
			add(name, "const "+o.Val().ExactString(), o.Type())
		case *types.TypeName:
			add(name, "type", membersOf(o.Type(), func(member, kind string, t types.Type) { add(name+"."+member, kind, t) }))
		default:
			add(name, "is", o.Type())
		}
	}
	return lines
}

// membersOf visits the exported methods and fields of t, and returns what t is without them.
func membersOf(t types.Type, visit func(name, kind string, t types.Type)) types.Type {
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if m := method.Obj(); m.Exported() {
			visit(m.Name(), "method", m.Type())
		}
	}
	fields, ok := t.Underlying().(*types.Struct)
	if !ok {
		return t.Underlying()
	}
	for field := range fields.Fields() {
		if field.Exported() {
			visit(field.Name(), "field", field.Type())
		}
	}
	return types.NewStruct(nil, nil)
}
