package exec

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/capture"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

func init() {
	kinds[catalog.Stream] = &objectKind{
		options:   merged(commonOptions, recorded("COPY~GRANTS"), options{"APPEND_ONLY": boolean, "INSERT_ONLY": boolean, "SHOW_INITIAL_ROWS": boolean}),
		permanent: "APPEND_ONLY INSERT_ONLY SHOW_INITIAL_ROWS", create: createStream, clone: cloneStream,
		header: "created_on:time name database_name schema_name owner comment table_name source_type base_tables type stale mode stale_after:time invalid_reason owner_role_type",
		terse:  "created_on name type>kind database_name schema_name table_name>tableOn",
		row:    streamRow,
	}
	systemFunctions["SYSTEM$STREAM_HAS_DATA"] = systemFunction{params: texts(1), result: storage.Boolean, call: func(_ *Session, b *plan.Binder, x *rel.Exec, args []value.Value) (value.Value, error) {
		o, err := streamNamed(b.Scope, x.Tx, args[0].Text())
		if err != nil {
			return value.Value{}, err
		}
		has, err := o.Stream().HasData(x.Tx)
		return value.NewBool(has), err
	}}
}

// streamNamed finds the stream that SYSTEM$STREAM_HAS_DATA asks about.
func streamNamed(scope catalog.Scope, tx *storage.Tx, name string) (*catalog.Object, error) {
	o, err := named(scope, tx, catalog.Stream, name)
	if err != nil {
		return nil, fault.InvalidStreamName.Errorf("Invalid value ['%s'] for function 'SYSTEM$STREAM_HAS_DATA', parameter 1: must be a valid stream name. %s",
			name, strings.TrimPrefix(fault.From(err).Message, "SQL compilation error: "))
	}
	if _, err = o.Stream().Offset(tx); err == nil && catalog.Live(tx, o.Source) == nil {
		err = plan.SourceDropped(catalog.FullName(tx, o))
	}
	return o, cmp.Or(err, scope.Require(tx, o, "SELECT"))
}

func createStream(st *statement, c *ast.Create, o, _ *catalog.Object) error {
	on, err := st.object(c.On, st.Scope)
	if err != nil {
		return err
	}
	is := func(option string) bool { return o.Properties[option] == "TRUE" }
	options := stream.Options{InitialRows: is("SHOW_INITIAL_ROWS")}
	switch external := on.Kind == catalog.ExternalTable; {
	case is("INSERT_ONLY") && !external:
		return fault.InvalidInsertOnly.Errorf("Streams of type INSERT_ONLY can only be created on external tables or Iceberg tables.")
	case external && (!is("INSERT_ONLY") || is("APPEND_ONLY")):
		return fault.Compilation("Streams on external tables must have INSERT_ONLY set to true.")
	case is("APPEND_ONLY") && (on.Kind == catalog.DynamicTable || on.Kind == catalog.Stage):
		return fault.Compilation("Change tracking of type APPEND_ONLY is not supported on a %s.", strings.ToLower(string(on.Kind)))
	case is("APPEND_ONLY") || is("INSERT_ONLY"):
		options.Mode = stream.AppendOnly
	}
	if on.Kind == catalog.DynamicTable && on.Properties["REFRESH_MODE"] == "FULL" {
		return fault.Compilation("Change tracking is not supported on dynamic tables with 'FULL' REFRESH_MODE.")
	}
	if c.At != nil {
		if options.At, err = st.Point(c.At); err != nil {
			return err
		}
	}
	if on.Kind == catalog.Stage {
		_, err = directoryOf(st.Binder, on)
	} else {
		_, err = st.trackable(on)
	}
	if err != nil {
		return err
	}
	return NewStream(st.Tx, o, on, options)
}

// trackable returns the tables under on. The session must be able to read it, and own those whose change tracking is still off.
func (st *statement) trackable(on *catalog.Object) ([]storage.Table, error) {
	if err := st.Scope.Require(st.Tx, on, "SELECT"); err != nil {
		return nil, err
	}
	r, err := st.Tracked(on.ID)
	if err != nil {
		return nil, err
	}
	tables, err := capture.Tables(r)
	for _, t := range tables {
		table := catalog.Get(st.Tx, store.ID(t))
		switch info, _ := st.Tx.Info(t); {
		case on.Kind == catalog.View && table != nil && table.Kind == catalog.ExternalTable:
			return nil, fault.Compilation("Change tracking is not supported on queries with external tables.")
		case on.Kind == catalog.View && pipe.IsDirectory(st.Tx, t):
			return nil, fault.Compilation("Change tracking is not supported on queries with directory tables.")
		case !info.Tracked && (on.Imported || table != nil && !st.Scope.Can(st.Tx, table, catalog.Ownership)):
			return nil, fault.InsufficientPrivileges.Errorf("Insufficient privileges to operate on stream source without CHANGE_TRACKING enabled '%s'", info.Name)
		}
	}
	return tables, err
}

// NewStream makes the handle of the drafted stream o.
func NewStream(tx *storage.Tx, o, on *catalog.Object, options stream.Options) error {
	options.NoExtension = options.NoExtension || on.Secure || on.Imported
	if on.Kind == catalog.View {
		catalog.Edit(tx, on.ID, func(view *catalog.Object) { view.Set("CHANGE_TRACKING", "TRUE") })
	}
	s, err := stream.Create(tx, catalog.FullName(tx, o), ViewOf(on), options)
	o.ID, o.Source, o.Spec = store.ID(s), on.ID, on.Kind // which outlives what it is on
	return err
}

// cloneStream keeps the offset of a stream that is cloned alone. One that is
// cloned with its container starts afresh, on the copy of its source if there is one.
func cloneStream(c *cloning, from, o *catalog.Object) error {
	if !c.whole() {
		s, err := from.Stream().Clone(c.Tx, catalog.FullName(c.Tx, o))
		o.ID = store.ID(s)
		return err
	}
	c.later = append(c.later, func() error {
		info, err := from.Stream().Info(c.Tx)
		on := catalog.Live(c.Tx, c.copyOf(from.Source))
		if err != nil || on == nil || info.StaleAfter.IsZero() {
			return err
		}
		if err := NewStream(c.Tx, o, on, stream.Options{Mode: info.Mode}); err != nil {
			return err
		}
		return catalog.Add(c.Tx, o)
	})
	return errLeftOut
}

var sourceTypes = map[catalog.Kind]string{
	catalog.Table: "Table", catalog.View: "View", catalog.Stage: "Stage", catalog.ExternalTable: "External Table", catalog.DynamicTable: "Dynamic Table",
}

func streamRow(st *statement, o *catalog.Object) ([]any, error) {
	info, err := o.Stream().Info(st.Tx)
	if err != nil {
		return nil, err
	}
	var bases []string
	hidden := 0
	for _, t := range info.Tables {
		if table := catalog.Live(st.Tx, store.ID(t)); table != nil && st.Scope.Sees(st.Tx, table) {
			bases = append(bases, catalog.FullName(st.Tx, table))
		} else {
			hidden++
		}
	}
	on, source, kind := catalog.Live(st.Tx, o.Source), "No privilege or table dropped", o.Spec.(catalog.Kind)
	if on == nil {
		info.Stale, info.StaleAfter = true, time.Time{}
	} else if st.Scope.Sees(st.Tx, on) {
		source = catalog.FullName(st.Tx, on)
	}
	if kind != catalog.View {
		bases = []string{source}
	} else if hidden > 0 {
		bases = append(bases, fmt.Sprint(hidden, " inaccessible table(s)"))
	}
	mode := either(info.Mode == stream.AppendOnly, either(kind == catalog.ExternalTable, "INSERT_ONLY", "APPEND_ONLY"), "DEFAULT")
	database, schema := place(st.Tx, o)
	return []any{o.Created, o.Name, database, schema, o.Owner, o.Comment(), source, sourceTypes[kind], strings.Join(bases, ", "),
		"DELTA", info.Stale, mode, info.StaleAfter, "N/A", "ROLE"}, nil
}
