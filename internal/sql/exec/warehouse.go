package exec

import (
	"cmp"
	"maps"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
)

func createdWarehouse(st *statement, _ *ast.Create, o *catalog.Object) error {
	if err := spec.WarehouseOf(o).Check(); err != nil {
		return err
	}
	st.enter(o)
	if o.Properties["INITIALLY_SUSPENDED"] != "TRUE" {
		st.tx.OnCommit(func() { st.engine.Meter.Resume(spec.Metered(o)) })
	}
	return nil
}

// changedWarehouse lets go of the hardware that a change has superseded.
func changedWarehouse(st *statement, o, old *catalog.Object) error {
	same := func(name string) bool { return o.Properties[name] == old.Properties[name] }
	if spec.WarehouseOf(o).IsSnowpark() != spec.WarehouseOf(old).IsSnowpark() || !same("GENERATION") || !same("RESOURCE_CONSTRAINT") {
		o = catalog.Edit(st.tx, o.ID, func(edited *catalog.Object) {
			maps.DeleteFunc(edited.Properties, func(name, _ string) bool {
				return (name == "GENERATION" || name == "RESOURCE_CONSTRAINT") && same(name)
			})
		})
	}
	return cmp.Or(spec.WarehouseOf(o).Check(), remeter(st, o.ID))
}

func alterWarehouse(st *statement, o *catalog.Object, a ast.Action) error {
	meter := st.engine.Meter
	switch started := meter.Started(uint64(o.ID)); {
	case a.Verb == "SUSPEND" && !started:
		return fault.WarehouseNotRunning.Errorf("Invalid state. Warehouse '%s' cannot be suspended.", o.Name)
	case a.Verb == "SUSPEND":
		return stopWarehouse(st, o)
	case a.Verb == "RENAME TO":
		return cmp.Or(st.rename(o, a.Names[0]), remeter(st, o.ID))
	case a.Verb != "RESUME":
		return errUnknownAction
	case started && a.Options.Get("IF SUSPENDED") == nil:
		return fault.WarehouseNotSuspended.Errorf("Invalid state. Warehouse '%s' cannot be resumed since it is not suspended.", o.Name)
	}
	st.tx.OnCommit(func() { meter.Resume(spec.Metered(o)) })
	return nil
}

func remeter(st *statement, id store.ID) error {
	settings := spec.Metered(catalog.Get(st.tx, id))
	st.tx.OnCommit(func() { st.engine.Meter.Alter(settings) })
	return nil
}

func stopWarehouse(st *statement, o *catalog.Object) error {
	st.tx.OnCommit(func() { st.engine.Meter.Suspend(uint64(o.ID)) })
	return nil
}
