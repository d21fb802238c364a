package exec

import (
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/storage"
)

func init() {
	kinds[catalog.Sequence] = &objectKind{
		options: merged(commonOptions, recorded("ORDER NOORDER"), options{"START": integer, "INCREMENT": integer}), permanent: "START", renames: true,
		create: func(st *statement, _ *ast.Create, o, _ *catalog.Object) error {
			if o.Properties["NOORDER"] == "" && st.param("NOORDER_SEQUENCE_AS_DEFAULT") == "FALSE" {
				o.Set("ORDER", "TRUE")
			}
			return defineSequence(o, intProperty(o, "START", 1))
		},
		changed: func(st *statement, o, old *catalog.Object) (err error) {
			if o.Properties["ORDER"] != "" && old.Properties["ORDER"] == "" {
				return fault.Compilation("a sequence cannot be changed from NOORDER to ORDER")
			}
			catalog.Edit(st.Tx, o.ID, func(o *catalog.Object) { err = defineSequence(o, o.Spec.(*spec.Sequence).Start) })
			return err
		},
		clone: func(c *cloning, from, o *catalog.Object) error { return defineSequence(o, nextOf(c.Tx, from)) },

		header: "name database_name schema_name next_value:int interval:int created_on:time owner comment owner_role_type ordered",
		row: func(st *statement, o *catalog.Object) ([]any, error) {
			database, schema := place(st.Tx, o)
			return []any{o.Name, database, schema, nextOf(st.Tx, o), o.Spec.(*spec.Sequence).Step, o.Created, o.Owner, o.Comment(), "ROLE",
				either(o.Properties["ORDER"] != "", "Y", "N")}, nil
		},
	}
}

func defineSequence(o *catalog.Object, start int64) error {
	step := intProperty(o, "INCREMENT", 1)
	if o.Spec = (&spec.Sequence{Start: start, Step: step}); step == 0 {
		return fault.Compilation("invalid value '0' for property 'SEQUENCE_INCREMENT'")
	}
	return nil
}

func nextOf(tx *storage.Tx, o *catalog.Object) int64 {
	return o.Spec.(*spec.Sequence).Start + private.Of(tx).Draw(o.ID, 0)
}
