package system

import (
	"slices"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/storage"
)

// relationKinds are the kinds that have columns of their own.
var relationKinds = []catalog.Kind{catalog.Table, catalog.DynamicTable, catalog.ExternalTable, catalog.View}

var objectColumns = result.Table[object]{
	result.Time("created_on", object.created),
	result.Text("name", object.name),
	result.Text("database_name", object.database),
	result.Text("schema_name", object.schema),
	result.Text("kind", object.tableKind),
	result.Text("comment", object.Comment),
	result.Text("cluster_by", object.clusteringKey),
	result.Int("rows", object.rowCount).If(object.hasRows),
	result.Null[object]("bytes", storage.Int),
	result.Text("owner", object.owner),
	result.Digits("retention_time", object.retentionDays),
}

var terseObjectColumns = objectColumns.Pick("created_on", "name", "kind", "database_name", "schema_name")

var showObjects = Listing[object]{Rows: objects(relationKinds...), Columns: objectColumns, Terse: terseObjectColumns}

var showTables = Listing[object]{
	Rows: objects(catalog.Table, catalog.DynamicTable, catalog.ExternalTable),
	Columns: slices.Concat(objectColumns, result.Table[object]{
		result.Choice("automatic_clustering", "ON", "OFF", func(o object) bool { return o.clusteringKey() != "" }),
		result.Choice("change_tracking", "ON", "OFF", object.isTracked),
		result.Choice("is_external", "Y", "N", func(o object) bool { return o.Kind == catalog.ExternalTable }),
		result.Choice("enable_schema_evolution", "Y", "N", func(o object) bool { return o.Properties["ENABLE_SCHEMA_EVOLUTION"] == "TRUE" }),
		result.Fixed[object]("owner_role_type", "ROLE"),
		result.Fixed[object]("is_event", "N"),
		result.Fixed[object]("is_hybrid", "N"),
		result.Fixed[object]("is_iceberg", "N"),
		result.Choice("is_dynamic", "Y", "N", object.isDynamic),
	}),
	Terse:   terseObjectColumns,
	Dropped: droppedOn,
}

var tablesView = Listing[object]{
	Rows: objects(relationKinds...),
	Columns: result.Table[object]{
		result.Text("TABLE_CATALOG", object.database),
		result.Text("TABLE_SCHEMA", object.schema),
		result.Text("TABLE_NAME", object.name),
		result.Text("TABLE_OWNER", object.owner),
		result.Text("TABLE_TYPE", object.tableType),
		result.Choice("IS_TRANSIENT", "YES", "NO", object.isTransient),
		result.TextOrNull("CLUSTERING_KEY", object.clusteringKey),
		result.Int("ROW_COUNT", object.rowCount).If(object.hasRows),
		result.Int("RETENTION_TIME", object.retentionDays),
		result.Time("CREATED", object.created),
		result.TextOrNull("COMMENT", object.Comment),
		result.Choice("IS_TEMPORARY", "YES", "NO", object.isTemporary),
		result.Choice("IS_DYNAMIC", "YES", "NO", object.isDynamic),
	},
}

func (o object) isDynamic() bool { return o.Kind == catalog.DynamicTable }

// tableKind is how SHOW tells tables apart, and tableType how INFORMATION_SCHEMA does.
func (o object) tableKind() string {
	switch {
	case o.Kind == catalog.View:
		return "VIEW"
	case o.isTemporary():
		return "TEMPORARY"
	case o.Transient:
		return "TRANSIENT"
	}
	return "TABLE"
}

func (o object) tableType() string {
	switch {
	case o.Kind == catalog.View || o.Kind == catalog.ExternalTable:
		return string(o.Kind)
	case o.isTemporary():
		return "TEMPORARY TABLE"
	}
	return "BASE TABLE"
}

func (o object) clusteringKey() string {
	if key := o.Properties["CLUSTER BY"]; key != "" {
		return "LINEAR" + key
	}
	return ""
}

// hasRows is false for a view or a dropped table, which rowCount cannot count.
func (o object) hasRows() bool {
	_, err := o.tx().Read(o.Table())
	return err == nil
}

func (o object) rowCount() int {
	rows, _ := o.tx().Read(o.Table())
	return rows.Len()
}

func (o object) isTracked() bool {
	info, _ := o.tx().Info(o.Table())
	return info.Tracked
}

var showViews = Listing[object]{
	Rows: objects(catalog.View),
	Columns: result.Table[object]{
		result.Time("created_on", object.created),
		result.Text("name", object.name),
		result.Fixed[object]("reserved", ""),
		result.Text("database_name", object.database),
		result.Text("schema_name", object.schema),
		result.Text("owner", object.owner),
		result.Text("comment", object.Comment),
		result.Text("text", object.viewText),
		result.Choice("is_secure", "true", "false", object.isSecure),
		result.Fixed[object]("is_materialized", "false"),
		result.Fixed[object]("owner_role_type", "ROLE"),
		result.Choice("change_tracking", "ON", "OFF", func(o object) bool { return o.Properties["CHANGE_TRACKING"] == "TRUE" }),
	},
	Terse: terseObjectColumns,
}

var viewsView = Listing[object]{
	Rows: objects(catalog.View),
	Columns: result.Table[object]{
		result.Text("TABLE_CATALOG", object.database),
		result.Text("TABLE_SCHEMA", object.schema),
		result.Text("TABLE_NAME", object.name),
		result.Text("TABLE_OWNER", object.owner),
		result.TextOrNull("VIEW_DEFINITION", object.viewText),
		result.Choice("IS_SECURE", "YES", "NO", object.isSecure),
		result.Time("CREATED", object.created),
		result.TextOrNull("COMMENT", object.Comment),
	},
}

func (o object) viewText() string {
	if o.isHidden() {
		return ""
	}
	return o.Spec.(*spec.View).Text
}

var showExternalTables = Listing[object]{
	Rows: objects(catalog.ExternalTable),
	Columns: result.Table[object]{
		result.Time("created_on", object.created),
		result.Text("name", object.name),
		result.Text("database_name", object.database),
		result.Text("schema_name", object.schema),
		result.Fixed[object]("invalid", "false"),
		result.Null[object]("invalid_reason", storage.Text),
		result.Text("owner", object.owner),
		result.Text("comment", object.Comment),
		result.Text("location", property("LOCATION")),
		result.Text("file_format_type", func(o object) pipe.Type { return o.Spec.(*spec.ExternalTable).Format.Type }),
		result.Fixed[object]("owner_role_type", "ROLE"),
	},
}

func (o object) isClustered() bool { return o.clusteringKey() != "" }

// byteCount is an estimate: eight bytes to a cell, rounded up to Snowflake's unit. Only its being zero is exact.
func (o object) byteCount() int {
	const cell, unit = 8, 512
	rows, _ := o.tx().Read(o.Table())
	return (rows.Len()*len(rows.Columns())*cell + unit - 1) / unit * unit
}
