package exec

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/storage"
)

// shows has the SHOW commands that list something other than one kind of object.
var shows = map[string]func(*statement, *ast.Show) (*Result, error){}

// wanted reports whether a name passes LIKE and STARTS WITH, and is after FROM.
func wanted(show *ast.Show, name string) bool {
	return (show.Like == nil || function.Like(value.Upper(name), value.Upper(*show.Like), `\`)) &&
		strings.HasPrefix(name, show.StartsWith) && name > show.From
}

// container returns the object after IN. A bare name is a schema.
func (st *statement) container(in ast.Object) (*catalog.Object, error) {
	if in.Kind == "" {
		in.Kind = "SCHEMA"
	}
	return st.object(in, st.Scope)
}

// searched returns where SHOW looks for objects of a kind. With no IN, that is
// the current schema for tables and views, and the current database for the rest.
func (st *statement) searched(show *ast.Show, kind catalog.Kind) (*catalog.Object, error) {
	in := show.Scope
	switch {
	case kind.Container() == catalog.Account || in.Name.IsZero() && st.Scope.Database == "":
		in = ast.Object{Kind: "ACCOUNT"}
	case in.Kind == "" && !in.Name.IsZero() && kind == catalog.Schema:
		in.Kind = "DATABASE"
	case in.Kind == "" && in.Name.IsZero() && (!kind.HasRows() && kind != catalog.View || st.Scope.Schema == ""):
		in.Kind = "DATABASE"
	}
	return st.container(in)
}

// visible returns the objects of some kinds that a SHOW lists, by database, schema and name.
func (st *statement) visible(show *ast.Show, of ...catalog.Kind) ([]*catalog.Object, error) {
	in, err := st.searched(show, of[0])
	if err != nil {
		return nil, err
	}
	if inside := in.Kind == catalog.Account || in.Kind.IsContainer() && in.Kind != of[0]; !inside && (!slices.Contains(of, in.Kind) || show.Kind == string(in.Kind)) {
		return nil, fault.Compilation("SHOW %sS cannot look in a %s", show.Kind, in.Kind)
	}
	var found []*catalog.Object
	for _, kind := range of {
		if in.Kind == kind && kind.Container() == catalog.Schema {
			found = append(found, in)
		}
		found = slices.AppendSeq(found, catalog.Within(st.Tx, in, kind))
		if show.History {
			found = append(found, buried(st.Tx, in, kind)...)
		}
	}
	found = slices.DeleteFunc(found, func(o *catalog.Object) bool { return !st.Scope.Shows(st.Tx, o) })
	slices.SortStableFunc(found, func(a, b *catalog.Object) int { return slices.Compare(catalog.Path(st.Tx, a), catalog.Path(st.Tx, b)) })
	return found, nil
}

// buried returns the dropped objects of a kind within in that can still be undropped.
func buried(tx *storage.Tx, in *catalog.Object, kind catalog.Kind) (found []*catalog.Object) {
	for _, parent := range append(slices.Collect(catalog.Within(tx, in, kind.Container())), in) {
		for o := range catalog.Buried(tx, parent.ID, kind) {
			if o.Kind == kind && catalog.Restorable(tx, o) {
				found = append(found, o)
			}
		}
	}
	return found
}

func (st *statement) show(show *ast.Show) (list *Result, err error) {
	kind, k, unknown := kindOf(show.Kind)
	switch special := shows[show.Kind]; {
	case show.RootOnly && kind != catalog.Task:
		return nil, fault.Compilation("ROOT ONLY is for SHOW TASKS")
	case show.History && !kind.IsContainer() && kind != catalog.Table:
		return nil, fault.Unsupported("SHOW %sS HISTORY", show.Kind)
	case special != nil:
		list, err = special(st, show)
	case unknown != nil || k.row == nil:
		return nil, fault.Unsupported("SHOW %sS", show.Kind)
	default:
		list, err = st.list(show, k, kind)
	}
	if err != nil {
		return nil, err
	}
	return list.limit(show.Limit), nil
}

// list lists the objects of some kinds, in the columns of k.
func (st *statement) list(show *ast.Show, k *objectKind, of ...catalog.Kind) (*Result, error) {
	objects, err := st.visible(show, of...)
	if err != nil {
		return nil, err
	}
	list := newListing(k.header + onlyIf(show.History, " dropped_on:time"))
	for _, o := range objects {
		if !wanted(show, o.Name) || show.RootOnly && !isRootTask(st.Tx, o) {
			continue
		}
		cells, err := k.row(st, o)
		if err != nil {
			return nil, err
		}
		if show.History {
			cells = append(cells, o.Dropped)
		}
		list.add(cells...)
	}
	if show.Terse && k.terse != "" {
		return list.only(strings.Fields(k.terse + onlyIf(show.History, " dropped_on"))...), nil
	}
	return list, nil
}

func (st *statement) describe(d *ast.Describe) (*Result, error) {
	if d.Kind == "RESULT" {
		id, err := st.Constant(d.Name.Dynamic)
		if err != nil {
			return nil, err
		}
		result, err := st.resultOf(id.Text())
		if err != nil {
			return nil, err
		}
		return describeColumns(st.Tx, result.Columns, spec.Rules{}), nil
	}
	o, err := st.object(d.Object, st.Scope)
	// DESCRIBE TABLE and DESCRIBE VIEW each take the other's objects.
	if o == nil || err != nil && (o.Kind == catalog.Stream || d.Kind != "TABLE" && d.Kind != "VIEW") {
		return nil, err
	}
	k := kinds[o.Kind]
	allowed := options{}
	if d.Kind == "TABLE" || d.Kind == "EXTERNAL TABLE" {
		allowed["TYPE"] = onlyAs("COLUMNS")
	}
	switch _, err := checked(st.Binder, "DESCRIBE", allowed, d.Options); {
	case err != nil:
		return nil, err
	case k.describe != nil:
		return k.describe(st, o)
	case k.row == nil:
		return nil, fault.Unsupported("DESCRIBE %s", o.Kind)
	}
	cells, err := k.row(st, o)
	if err != nil {
		return nil, err
	}
	return newListing(k.header).add(cells...), nil
}
