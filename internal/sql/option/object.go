package option

import (
	"strings"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/spec"
)

// An Object says what the statements on one kind of object take.
type Object struct {
	Options   Set      // of CREATE, SET and UNSET
	Permanent []string // the options that only CREATE takes
	Operable  []string // the options that the privilege OPERATE is enough to set

	Temporary, Transient, Secure bool // the words that may come before the kind
}

// Common are the options of nearly every kind.
var Common = Recorded("COMMENT", "TAG")

// Column is what the definition of a column takes.
var Column = Merge(Recorded("COMMENT", "TAG", "ORDER", "NOORDER"), Set{"START": integer, "INCREMENT": integer, "COLLATE": AnyText})

// Objects has an entry for each of [catalog.Kinds].
var Objects = map[catalog.Kind]Object{
	catalog.Account: {
		Options: Merge(containerOptions, Session),
	},
	catalog.Database: {
		Options:   containerOptions,
		Transient: true,
	},
	catalog.Schema: {
		Options:   Merge(containerOptions, Recorded("MANAGED ACCESS")),
		Transient: true,
	},
	catalog.Warehouse: {
		Options: Merge(Common,
			Recorded("RESOURCE_MONITOR", "WAIT_FOR_COMPLETION", "ENABLE_QUERY_ACCELERATION",
				"QUERY_ACCELERATION_MAX_SCALE_FACTOR", "MAX_CONCURRENCY_LEVEL",
				"STATEMENT_QUEUED_TIMEOUT_IN_SECONDS"),
			Set{
				"WAREHOUSE_SIZE": warehouseSize, "AUTO_RESUME": Boolean, "INITIALLY_SUSPENDED": Boolean,
				"WAREHOUSE_TYPE": OneOf("STANDARD", "SNOWPARK-OPTIMIZED", "ADAPTIVE"), "GENERATION": OneOf("1", "2"),
				"RESOURCE_CONSTRAINT": OneOf("STANDARD_GEN_1", "STANDARD_GEN_2", "MEMORY_1X", "MEMORY_1X_X86", "MEMORY_16X", "MEMORY_16X_X86", "MEMORY_64X", "MEMORY_64X_X86"),
				"SCALING_POLICY":      OneOf("STANDARD", "ECONOMY"),
				"MIN_CLUSTER_COUNT":   Between(1, 300), "MAX_CLUSTER_COUNT": Between(1, 300), "STATEMENT_TIMEOUT_IN_SECONDS": Between(0, 604800),
				"AUTO_SUSPEND": func(text string) (string, error) { return natural(strings.Replace(text, "NULL", "0", 1)) },
			}),
		Permanent: []string{"INITIALLY_SUSPENDED"},
	},
	catalog.ResourceMonitor: {
		Options: Merge(Recorded("COMMENT", "START_TIMESTAMP", "END_TIMESTAMP", "NOTIFY_USERS", "TRIGGERS"),
			Set{"CREDIT_QUOTA": natural, "FREQUENCY": OneOf("MONTHLY", "DAILY", "WEEKLY", "YEARLY", "NEVER")}),
	},
	catalog.Role: {
		Options: Common,
	},
	catalog.User: {
		Options: Merge(Common, Set{"PASSWORD": secret}, Recorded("LOGIN_NAME", "DISPLAY_NAME", "FIRST_NAME", "LAST_NAME", "EMAIL", "MUST_CHANGE_PASSWORD", "DISABLED",
			"TYPE", "DEFAULT_ROLE", "DEFAULT_WAREHOUSE", "DEFAULT_NAMESPACE", "DEFAULT_SECONDARY_ROLES",
			"RSA_PUBLIC_KEY", "DAYS_TO_EXPIRY")),
	},
	catalog.Share: {
		Options: Merge(Common, Recorded("ACCOUNTS", "SHARE_RESTRICTIONS")),
	},
	catalog.Integration: {
		Options: Merge(Common, Set{
			"TYPE": upperCase, "ENABLED": Boolean, "STORAGE_PROVIDER": OneOf("S3", "S3GOV", "S3CHINA", "GCS", "AZURE"),
			"STORAGE_ALLOWED_LOCATIONS": stringList, "STORAGE_BLOCKED_LOCATIONS": stringList, "ALLOWED_RECIPIENTS": stringList,
		}, Recorded("STORAGE_AWS_ROLE_ARN", "STORAGE_AWS_EXTERNAL_ID", "STORAGE_AWS_OBJECT_ACL", "AZURE_TENANT_ID",
			"USE_PRIVATELINK_ENDPOINT", "NOTIFICATION_PROVIDER", "DIRECTION", "AWS_SNS_TOPIC_ARN",
			"AWS_SNS_ROLE_ARN", "AZURE_STORAGE_QUEUE_PRIMARY_URI", "AZURE_EVENT_GRID_TOPIC_ENDPOINT",
			"GCP_PUBSUB_SUBSCRIPTION_NAME", "GCP_PUBSUB_TOPIC_NAME", "DEFAULT_RECIPIENTS", "DEFAULT_SUBJECT",
			"WEBHOOK_URL", "WEBHOOK_SECRET", "WEBHOOK_BODY_TEMPLATE", "WEBHOOK_HEADERS", "API_PROVIDER",
			"API_AWS_ROLE_ARN", "API_ALLOWED_PREFIXES", "API_BLOCKED_PREFIXES", "AZURE_AD_APPLICATION_ID",
			"GOOGLE_AUDIENCE"), Set{"API_KEY": secret}),
		Permanent: []string{"TYPE"},
	},
	catalog.Table: {
		Options: Merge(Common, optionsOf(TableParameters), Recorded("CLUSTER BY", "COPY GRANTS"),
			Set{"STAGE_FILE_FORMAT": AnyText, "STAGE_COPY_OPTIONS": AnyText, "CHANGE_TRACKING": Boolean, "ENABLE_SCHEMA_EVOLUTION": Boolean}),
		Temporary: true,
		Transient: true,
	},
	catalog.DynamicTable: {
		Options: Merge(Common, optionsOf(TableParameters), Recorded("WAREHOUSE", "INITIALIZATION_WAREHOUSE", "CLUSTER BY", "COPY GRANTS"), Set{
			"TARGET_LAG": targetLag, "LAG": targetLag,
			"SCHEDULER": OneOf("ENABLE", "DISABLE"), spec.FrozenWhere: AnyText, spec.ExecuteAsUser: AnyText, "USE SECONDARY ROLES": AnyText, "REQUIRE USER": AnyText,
			"REFRESH_MODE": OneOf("AUTO", "FULL", "INCREMENTAL", "ADAPTIVE", "CUSTOM_INCREMENTAL"), "INITIALIZE": OneOf("ON_CREATE", "ON_SCHEDULE"),
		}),
		Permanent: []string{"REFRESH_MODE", "INITIALIZE"},
		Operable:  []string{"TARGET_LAG", "LAG", "WAREHOUSE"},
		Transient: true,
	},
	catalog.ExternalTable: {
		Options: Merge(Common, Recorded("LOCATION", "FILE_FORMAT", "PATTERN", "PARTITION BY", "COPY GRANTS", "AWS_SNS_TOPIC", "INTEGRATION"),
			Set{"AUTO_REFRESH": Boolean, "REFRESH_ON_CREATE": Boolean, "PARTITION_TYPE": OnlyAs("AUTO"), "TABLE_FORMAT": OnlyAs("UNSPECIFIED")}),
		Permanent: []string{"LOCATION", "FILE_FORMAT", "PATTERN", "PARTITION BY", "AWS_SNS_TOPIC", "INTEGRATION",
			"REFRESH_ON_CREATE", "PARTITION_TYPE", "TABLE_FORMAT"},
	},
	catalog.View: {
		Options:   Merge(Common, Recorded("COPY GRANTS"), Set{"CHANGE_TRACKING": Boolean}),
		Temporary: true,
		Secure:    true,
	},
	catalog.MaterializedView: {
		Options: Merge(Common, Recorded("COPY GRANTS", "CLUSTER BY")),
		Secure:  true,
	},
	catalog.DatabaseRole: {
		Options: Common,
	},
	catalog.Alert: {
		Options: Merge(Common, Recorded("WAREHOUSE", "SCHEDULE", "CONFIG", "RUNBOOK"), Set{spec.AlertFailures: natural}),
	},
	catalog.Stream: {
		Options:   Merge(Common, Recorded("COPY GRANTS"), Set{"APPEND_ONLY": Boolean, "INSERT_ONLY": Boolean, "SHOW_INITIAL_ROWS": Boolean}),
		Permanent: []string{"APPEND_ONLY", "INSERT_ONLY", "SHOW_INITIAL_ROWS"},
	},
	catalog.Task: {
		Options: taskOptions(),
	},
	catalog.Sequence: {
		Options:   Merge(Common, Recorded("ORDER", "NOORDER"), Set{"START": integer, "INCREMENT": integer}),
		Permanent: []string{"START"},
	},
	catalog.Stage: {
		Options: Merge(Common, accessOptions, Recorded("URL", "FILE_FORMAT", "COPY_OPTIONS", "DIRECTORY", "ENDPOINT", "AWS_ACCESS_POINT_ARN",
			"USE_PRIVATELINK_ENDPOINT")),
		Temporary: true,
	},
	catalog.FileFormat: {
		Options:   Merge(Common, formatChecks),
		Temporary: true,
	},
	catalog.Pipe: {
		Options:   Merge(Common, Recorded("AWS_SNS_TOPIC", "INTEGRATION", "ERROR_INTEGRATION"), Set{"AUTO_INGEST": Boolean, spec.PipePaused: Boolean}),
		Permanent: []string{"AUTO_INGEST", "AWS_SNS_TOPIC", "INTEGRATION"},
		Operable:  []string{"PIPE_EXECUTION_PAUSED", "ERROR_INTEGRATION"},
	},
	catalog.Function: {
		Options: routineOptions,
		Permanent: []string{"LANGUAGE", "STRICT", "CALLED ON NULL INPUT", "IMMUTABLE", "VOLATILE", "MEMOIZABLE",
			"RUNTIME_VERSION", "PACKAGES", "IMPORTS", "HANDLER", "TARGET_PATH"},
		Temporary: true,
		Secure:    true,
	},
	catalog.Procedure: {
		Options: Merge(routineOptions, Set{"EXECUTE AS": OneOf("OWNER", "CALLER")}),
		Permanent: []string{"LANGUAGE", "STRICT", "CALLED ON NULL INPUT", "IMMUTABLE", "VOLATILE", "MEMOIZABLE",
			"RUNTIME_VERSION", "PACKAGES", "IMPORTS", "HANDLER", "TARGET_PATH"},
		Temporary: true,
		Secure:    true,
	},
	catalog.Tag: {
		Options: Merge(Common, Recorded("ALLOWED_VALUES")),
	},
	catalog.MaskingPolicy: {
		Options:   Merge(Common, Set{"EXEMPT_OTHER_POLICIES": Boolean}),
		Permanent: []string{"EXEMPT_OTHER_POLICIES"},
	},
	catalog.RowAccessPolicy: {
		Options:   Merge(Common, Set{"EXEMPT_OTHER_POLICIES": Boolean}),
		Permanent: []string{"EXEMPT_OTHER_POLICIES"},
	},
}

var containerOptions = Merge(Common, optionsOf(TableParameters, TaskParameters), logOptions)

var routineOptions = Merge(Common, logOptions, Recorded("COPY GRANTS", "LANGUAGE", "STRICT", "CALLED ON NULL INPUT", "IMMUTABLE", "VOLATILE", "MEMOIZABLE",
	"RUNTIME_VERSION", "PACKAGES", "IMPORTS", "HANDLER", "TARGET_PATH", "SECRETS",
	"EXTERNAL_ACCESS_INTEGRATIONS", "ARTIFACT_REPOSITORY", "API_INTEGRATION", "HEADERS",
	"CONTEXT_HEADERS", "MAX_BATCH_ROWS", "COMPRESSION", "REQUEST_TRANSLATOR", "RESPONSE_TRANSLATOR"))

func taskOptions() Set {
	allowed := Merge(Common, Session, optionsOf(TaskParameters),
		Recorded("WAREHOUSE", "SCHEDULE", "CONFIG", "FINALIZE", "TARGET_COMPLETION_INTERVAL", "ERROR_INTEGRATION",
			"SUCCESS_INTEGRATION", "COPY GRANTS"),
		Set{
			"OVERLAP_POLICY": OneOf("NO_OVERLAP", "ALLOW_CHILD_OVERLAP", "ALLOW_ALL_OVERLAP"), "ALLOW_OVERLAPPING_EXECUTION": Boolean,
			"AUTOCOMMIT": OneOf("TRUE"), spec.ExecuteAsUser: AnyText,
		})
	delete(allowed, "SEARCH_PATH")
	return allowed
}
