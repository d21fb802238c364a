package exec

import (
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/load"
	"github.com/firnlib/firn/internal/sql/option"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/storage"
)

func createdStage(st *statement, c *ast.Create, o *catalog.Object) error {
	if !c.Clone.IsZero() {
		return nil
	}
	return settleStage(st, o, &catalog.Object{})
}

func changedStage(st *statement, o, old *catalog.Object) error {
	if (spec.StageOf(o).URL == "") != (spec.StageOf(old).URL == "") {
		return fault.Compilation("a stage cannot be changed from internal to external, or back")
	}
	return settleStage(st, o, old)
}

// settleStage checks a new or changed stage, and gives it the directory table that it asks for.
func settleStage(st *statement, o, old *catalog.Object) error {
	stage := spec.StageOf(o)
	if stage.URL == "" && stage.HasCredentials {
		return fault.Compilation("an internal stage takes no CREDENTIALS")
	}
	from, err := load.StageLocation(o)
	if err == nil {
		err = load.CheckAccess(st.binder, stage.Integration, stage.URL)
	}
	if err == nil {
		err = st.settleDefaults(o, old, "")
	}
	if err != nil {
		return err
	}
	_, err = option.CheckList(st.binder, "DIRECTORY", option.Directory, o.Properties["DIRECTORY"])
	if o.Source != 0 || !stage.Directory || err != nil {
		pipe.Listing(o.Source).Configure(st.tx, from, stage.Directory && stage.AutoRefresh)
		return err
	}
	path := catalog.Path(st.tx, o)
	l, err := st.engine.Files.CreateDirectory(st.tx, catalog.FullName(st.tx, o), from, "https://firn.invalid/api/files/"+strings.Join(path, "/")+"/", stage.AutoRefresh)
	if err != nil {
		return err
	}
	catalog.Edit(st.tx, o.ID, func(o *catalog.Object) { o.Source = store.ID(l) })
	if old.ID == 0 && stage.RefreshOnCreate {
		_, err = st.engine.Files.RefreshListing(st.tx, l, "")
	}
	return err
}

// cloneStage copies the definition of an external stage. As on Snowflake, an internal one is left out.
func cloneStage(c *cloning, from, o *catalog.Object) error {
	o.Source = 0
	if from.Properties["URL"] == "" {
		return errLeftOut
	}
	c.later = append(c.later, func() error {
		return settleStage(c.statement, catalog.Get(c.tx, o.ID), &catalog.Object{Properties: o.Properties})
	})
	return nil
}

func dropStage(st *statement, o *catalog.Object) error {
	if l, err := load.StageLocation(o); err == nil && l.IsInternal() {
		files := st.engine.Files
		st.tx.OnCommit(func() {
			// Neither can fail on files that are in memory.
			all, _ := files.List(l, "")
			_ = files.Remove(all...)
		})
	}
	if o.Source == 0 {
		return nil
	}
	pipe.Listing(o.Source).Release(st.tx)
	return st.tx.DropTable(storage.Table(o.Source))
}

func alterStage(st *statement, o *catalog.Object, a ast.Action) error {
	if a.Verb != "REFRESH" {
		return errUnknownAction
	}
	l, err := load.DirectoryOf(st.binder, o)
	if err != nil {
		return err
	}
	return st.refreshListing(l, o.Kind, a)
}

func (st *statement) refreshListing(l pipe.Listing, of catalog.Kind, a ast.Action) error {
	given, err := option.Check(st.binder, of, option.Recorded("SUBPATH"), a.Options)
	if err != nil {
		return err
	}
	changes, err := st.engine.Files.RefreshListing(st.tx, l, given["SUBPATH"])
	st.answer = result.Registered.Of(changes...)
	return err
}
