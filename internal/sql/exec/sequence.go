package exec

import (
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/spec"
)

func defineSequence(o *catalog.Object, start int64) error {
	step := spec.IntProperty(o, "INCREMENT", 1)
	o.Spec = &spec.Sequence{Start: start, Step: step}
	if step == 0 {
		return fault.Compilation("invalid value '0' for property 'SEQUENCE_INCREMENT'")
	}
	return nil
}

func createSequence(st *statement, _ *ast.Create, o, _ *catalog.Object) error {
	if o.Properties["NOORDER"] == "" && st.session.param("NOORDER_SEQUENCE_AS_DEFAULT") == "FALSE" {
		o.Set("ORDER", "TRUE")
	}
	return defineSequence(o, spec.IntProperty(o, "START", 1))
}

func changedSequence(st *statement, o, old *catalog.Object) (err error) {
	if o.Properties["ORDER"] != "" && old.Properties["ORDER"] == "" {
		return fault.Compilation("a sequence cannot be changed from NOORDER to ORDER")
	}
	catalog.Edit(st.tx, o.ID, func(o *catalog.Object) { err = defineSequence(o, o.Spec.(*spec.Sequence).Start) })
	return err
}

func cloneSequence(c *cloning, from, o *catalog.Object) error {
	return defineSequence(o, spec.NextValue(c.tx, from))
}
