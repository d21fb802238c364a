package system

import (
	"maps"
	"slices"

	"github.com/firnlib/firn/internal/catalog"
)

// shows has what SHOW lists, by its word in the singular.
var shows = map[string]listing{
	"COLUMN":                   showColumns,
	"DATABASE":                 showDatabases,
	"DYNAMIC TABLE":            showDynamicTables,
	"EXTERNAL TABLE":           showExternalTables,
	"FILE FORMAT":              showFileFormats,
	"FUNCTION":                 showRoutines(catalog.Function),
	"USER FUNCTION":            showRoutines(catalog.Function),
	"PROCEDURE":                showRoutines(catalog.Procedure),
	"USER PROCEDURE":           showRoutines(catalog.Procedure),
	"GRANT":                    showGrants,
	"FUTURE GRANT":             showFutureGrants,
	"INTEGRATION":              showIntegrations(""),
	"API INTEGRATION":          showIntegrations("API"),
	"NOTIFICATION INTEGRATION": showIntegrations("NOTIFICATION"),
	"STORAGE INTEGRATION":      showIntegrations("STORAGE"),
	"MASKING POLICY":           showPolicies(catalog.MaskingPolicy),
	"ROW ACCESS POLICY":        showPolicies(catalog.RowAccessPolicy),
	"OBJECT":                   showObjects,
	"PARAMETER":                showParameters,
	"PIPE":                     showPipes,
	"PRIMARY KEY":              showKeys("PRIMARY KEY"),
	"UNIQUE KEY":               showKeys("UNIQUE"),
	"RESOURCE MONITOR":         showResourceMonitors,
	"ROLE":                     showRoles,
	"SCHEMA":                   showSchemas,
	"SEQUENCE":                 showSequences,
	"SHARE":                    showShares,
	"STAGE":                    showStages,
	"STREAM":                   showStreams,
	"TABLE":                    showTables,
	"TAG":                      showTags,
	"TASK":                     showTasks,
	"USER":                     showUsers,
	"VARIABLE":                 showVariables,
	"VIEW":                     showViews,
	"WAREHOUSE":                showWarehouses,
}

// descriptions has what DESCRIBE gives for each kind. A kind that is not here gives its row of SHOW.
var descriptions = map[catalog.Kind]listing{
	catalog.Database:        describeContainer,
	catalog.Schema:          describeContainer,
	catalog.Table:           describeRelation,
	catalog.DynamicTable:    describeRelation,
	catalog.ExternalTable:   describeRelation,
	catalog.View:            describeRelation,
	catalog.FileFormat:      describeFileFormat,
	catalog.Stage:           describeStage,
	catalog.Integration:     describeIntegration,
	catalog.Function:        describeRoutine,
	catalog.Procedure:       describeRoutine,
	catalog.MaskingPolicy:   describePolicy,
	catalog.RowAccessPolicy: describePolicy,
}

// views has the views of INFORMATION_SCHEMA.
var views = map[string]listing{
	"COLUMNS":           columnsView,
	"DATABASES":         databasesView,
	"FUNCTIONS":         routinesView(catalog.Function),
	"PROCEDURES":        routinesView(catalog.Procedure),
	"SCHEMATA":          schemataView,
	"SEQUENCES":         sequencesView,
	"STAGES":            stagesView,
	"TABLES":            tablesView,
	"TABLE_CONSTRAINTS": constraintsView,
	"VIEWS":             viewsView,
}

// accountUsage has the views of SNOWFLAKE.ACCOUNT_USAGE. Here they have no latency.
var accountUsage = map[string]listing{
	"DYNAMIC_TABLE_REFRESH_HISTORY": refreshUsage,
	"QUERY_HISTORY":                 queryUsage,
	"SERVERLESS_TASK_HISTORY":       serverlessUsage,
	"WAREHOUSE_METERING_HISTORY":    warehouseUsage,
}

// functions has the table functions.
var functions = map[string]tableFunction{
	"COPY_HISTORY":                  copyHistory,
	"DYNAMIC_TABLES":                dynamicTables,
	"DYNAMIC_TABLE_GRAPH_HISTORY":   graphHistory,
	"DYNAMIC_TABLE_REFRESH_HISTORY": refreshHistory,
	"INFER_SCHEMA":                  inferSchema,
	"QUERY_HISTORY":                 queryHistory,
	"QUERY_HISTORY_BY_SESSION":      queryHistoryBySession,
	"QUERY_HISTORY_BY_WAREHOUSE":    queryHistoryByWarehouse,
	"RESULT_SCAN":                   resultScan,
	"SERVERLESS_TASK_HISTORY":       serverlessHistory,
	"TASK_DEPENDENTS":               taskDependents,
	"TASK_HISTORY":                  taskHistory,
	"VALIDATE":                      validate,
	"VALIDATE_PIPE_LOAD":            validatePipeLoad,
	"WAREHOUSE_METERING_HISTORY":    warehouseHistory,
}

// An Index names all that this package lists, each in order.
type Index struct{ Shows, Views, AccountUsage, Functions []string }

// Names returns the index.
func Names() Index {
	return Index{
		Shows:        slices.Sorted(maps.Keys(shows)),
		Views:        slices.Sorted(maps.Keys(views)),
		AccountUsage: slices.Sorted(maps.Keys(accountUsage)),
		Functions:    slices.Sorted(maps.Keys(functions)),
	}
}
