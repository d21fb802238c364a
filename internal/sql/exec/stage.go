package exec

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/storage"
)

var (
	accessOptions    = options{"STORAGE_INTEGRATION": anyText, "CREDENTIALS": secret, "ENCRYPTION": secret}
	directoryOptions = options{"ENABLE": boolean, "AUTO_REFRESH": boolean, "REFRESH_ON_CREATE": boolean, "NOTIFICATION_INTEGRATION": anyText, "AWS_SNS_TOPIC": anyText}
)

func init() {
	kinds[catalog.Stage] = &objectKind{
		options:   merged(commonOptions, accessOptions, recorded("URL FILE_FORMAT COPY_OPTIONS DIRECTORY ENDPOINT AWS_ACCESS_POINT_ARN USE_PRIVATELINK_ENDPOINT")),
		modifiers: "TEMPORARY", renames: true, reconcile: nothingMore, alter: alterStage, clone: cloneStage, dropping: dropStage,
		created: func(st *statement, c *ast.Create, o *catalog.Object) error {
			if !c.Clone.IsZero() {
				return nil
			}
			return settleStage(st, o, &catalog.Object{})
		},
		changed: func(st *statement, o, old *catalog.Object) error {
			if (o.Properties["URL"] == "") != (old.Properties["URL"] == "") {
				return fault.Compilation("a stage cannot be changed from internal to external, or back")
			}
			return settleStage(st, o, old)
		},
		header: "created_on:time name database_name schema_name url has_credentials has_encryption_key owner comment region type cloud " +
			"notification_channel storage_integration endpoint owner_role_type directory_enabled",
		row: stageRow, describe: describeStage,
	}
}

func stageLocation(o *catalog.Object) (pipe.Location, error) {
	if url := o.Properties["URL"]; url != "" {
		return pipe.External(url)
	}
	return pipe.Internal(uint64(o.ID), strings.ToLower(o.Name)), nil
}

// settleStage checks a new or changed stage, and gives it the directory table that it asks for.
func settleStage(st *statement, o, old *catalog.Object) error {
	if o.Properties["URL"] == "" && o.Properties["CREDENTIALS"] != "" {
		return fault.Compilation("an internal stage takes no CREDENTIALS")
	}
	from, err := stageLocation(o)
	if err == nil {
		err = checkAccess(st.Binder, o.Properties["STORAGE_INTEGRATION"], o.Properties["URL"])
	}
	if err == nil {
		err = st.settleDefaults(o, old, "")
	}
	if err != nil {
		return err
	}
	directory, err := checkedList(st.Binder, "DIRECTORY", directoryOptions, o.Properties["DIRECTORY"])
	enabled, auto := directory["ENABLE"] == "TRUE", directory["AUTO_REFRESH"] == "TRUE"
	if o.Source != 0 || !enabled || err != nil {
		pipe.Listing(o.Source).Configure(st.Tx, from, enabled && auto)
		return err
	}
	path := catalog.Path(st.Tx, o)
	l, err := st.engine.Files.CreateDirectory(st.Tx, catalog.FullName(st.Tx, o), from, "https://firn.invalid/api/files/"+strings.Join(path, "/")+"/", auto)
	if err != nil {
		return err
	}
	catalog.Edit(st.Tx, o.ID, func(o *catalog.Object) { o.Source = store.ID(l) })
	if old.ID == 0 && directory["REFRESH_ON_CREATE"] != "FALSE" {
		_, err = st.engine.Files.RefreshListing(st.Tx, l, "")
	}
	return err
}

// cloneStage copies the definition of an external stage. As on Snowflake, an internal one is left out.
func cloneStage(c *cloning, from, o *catalog.Object) error {
	if o.Source = 0; from.Properties["URL"] == "" {
		return errLeftOut
	}
	c.later = append(c.later, func() error {
		return settleStage(c.statement, catalog.Get(c.Tx, o.ID), &catalog.Object{Properties: o.Properties})
	})
	return nil
}

func dropStage(st *statement, o *catalog.Object) error {
	if l, err := stageLocation(o); err == nil && l.IsInternal() {
		files := st.engine.Files
		st.Tx.OnCommit(func() {
			// Neither can fail on files that are in memory.
			all, _ := files.List(l, "")
			_ = files.Remove(all...)
		})
	}
	if o.Source == 0 {
		return nil
	}
	pipe.Listing(o.Source).Release(st.Tx)
	return st.Tx.DropTable(storage.Table(o.Source))
}

// directoryOf returns a stage's directory table.
func directoryOf(b *plan.Binder, o *catalog.Object) (pipe.Listing, error) {
	if directory, _ := checkedList(b, "DIRECTORY", directoryOptions, o.Properties["DIRECTORY"]); directory["ENABLE"] != "TRUE" {
		return 0, fault.NoDirectory.Errorf("DIRECTORY not enabled for the stage %s. Set DIRECTORY = (ENABLE = TRUE).", o.Name)
	}
	return pipe.Listing(o.Source), mayUse(b, o, "READ")
}

// mayUse checks a privilege on a stage: READ or WRITE if it is internal, and else USAGE.
func mayUse(b *plan.Binder, stage *catalog.Object, privilege string) error {
	if stage.Properties["URL"] != "" {
		privilege = catalog.Usage
	}
	return b.Scope.Require(b.Tx, stage, privilege)
}

func alterStage(st *statement, o *catalog.Object, a ast.Action) error {
	if a.Verb != "REFRESH" {
		return errUnknownAction
	}
	l, err := directoryOf(st.Binder, o)
	if err != nil {
		return err
	}
	return st.refreshListing(l, o.Kind, a)
}

func (st *statement) refreshListing(l pipe.Listing, of catalog.Kind, a ast.Action) error {
	given, err := checked(st.Binder, of, recorded("SUBPATH"), a.Options)
	if err != nil {
		return err
	}
	changes, err := st.engine.Files.RefreshListing(st.Tx, l, given["SUBPATH"])
	st.answer = changeListing(changes)
	return err
}

func changeListing(changes []pipe.Change) *Result {
	list := newListing("file status description")
	for _, c := range changes {
		list.add(c.File, c.Status, either(c.Status == "UNREGISTERED", "File unregistered successfully.", "File registered successfully."))
	}
	return list
}

func stageRow(st *statement, o *catalog.Object) ([]any, error) {
	database, schema := place(st.Tx, o)
	p := o.Properties
	scheme, _, _ := strings.Cut(strings.ToLower(p["URL"]), ":")
	kind := fmt.Sprint(either(p["URL"] == "", "INTERNAL", "EXTERNAL"), onlyIf(o.Session != 0, " TEMPORARY"))
	directory, err := checkedList(st.Binder, "DIRECTORY", directoryOptions, p["DIRECTORY"])
	return []any{o.Created, o.Name, database, schema, p["URL"], either(p["CREDENTIALS"] != "", "Y", "N"), "N", o.Owner, o.Comment(), nil, kind,
		orNull(map[string]string{"s3": "AWS", "gcs": "GCP", "azure": "AZURE"}[scheme]), nil, orNull(p["STORAGE_INTEGRATION"]), orNull(p["ENDPOINT"]), "ROLE",
		either(directory["ENABLE"] == "TRUE", "Y", "N")}, err
}

func describeStage(st *statement, o *catalog.Object) (*Result, error) {
	list, p := newListing("parent_property property property_type property_value property_default"), o.Properties
	format, object, err := formatProperties(st.Binder, p["FILE_FORMAT"])
	if err != nil {
		return nil, err
	}
	rows := formatRows(format)
	if object != nil {
		rows = [][]any{{"FORMAT_NAME", "String", p["FILE_FORMAT"], ""}}
	}
	for _, row := range rows {
		list.add(append([]any{"STAGE_FILE_FORMAT"}, row...)...)
	}
	// Both lists were checked when they were set.
	copying, _ := checkedList(st.Binder, "COPY_OPTIONS", merged(copyOptions, unloadOptions), p["COPY_OPTIONS"])
	directory, _ := checkedList(st.Binder, "DIRECTORY", directoryOptions, p["DIRECTORY"])
	list.add("STAGE_COPY_OPTIONS", "ON_ERROR", "String", cmp.Or(copying["ON_ERROR"], "ABORT_STATEMENT"), "ABORT_STATEMENT")
	for _, name := range []string{"PURGE", "RETURN_FAILED_ONLY", "TRUNCATECOLUMNS", "FORCE"} {
		list.add("STAGE_COPY_OPTIONS", name, "Boolean", copying[name] == "TRUE", false)
	}
	list.add("STAGE_LOCATION", "URL", "String", either(p["URL"] == "", "", jsonText([]string{p["URL"]})), "")
	if name := p["STORAGE_INTEGRATION"]; name != "" {
		list.add("STAGE_INTEGRATION", "STORAGE_INTEGRATION", "String", name, "")
	}
	return list.add("DIRECTORY", "ENABLE", "Boolean", directory["ENABLE"] == "TRUE", false).
		add("DIRECTORY", "AUTO_REFRESH", "Boolean", directory["AUTO_REFRESH"] == "TRUE", false), nil
}
