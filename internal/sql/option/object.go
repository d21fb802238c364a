package option

import "github.com/firnlib/firn/internal/catalog"

// An Object says what the statements on one kind of object take.
type Object struct {
	Options   Set      // of CREATE, SET and UNSET
	Permanent []string // the options that only CREATE takes
	Operable  []string // the options that the privilege OPERATE is enough to set

	Temporary, Transient, Secure bool // the words that may come before the kind
}

// Common are the options of nearly every kind.
var Common = Set{
	"COMMENT": AnyText,
	"TAG":     AnyText,
}

// Column is what the definition of a column takes.
var Column = Merge(Common, Set{
	"COLLATE":   AnyText,
	"INCREMENT": integer,
	"NOORDER":   AnyText,
	"ORDER":     AnyText,
	"START":     integer,
})

// Objects has an entry for each of [catalog.Kinds].
var Objects = map[catalog.Kind]Object{
	catalog.Account: {
		Options: Merge(containerOptions, Session, optionsOf(AccountParameters)),
	},
	catalog.Database: {
		Options:   containerOptions,
		Transient: true,
	},
	catalog.Schema: {
		Options: Merge(containerOptions, Set{
			"MANAGED ACCESS": AnyText,
		}),
		Transient: true,
	},
	catalog.Warehouse: {
		Options: Merge(Common, Set{
			"AUTO_RESUME":                         Boolean,
			"AUTO_SUSPEND":                        naturalOrNull,
			"ENABLE_QUERY_ACCELERATION":           Boolean,
			"GENERATION":                          OneOf("1", "2"),
			"INITIALLY_SUSPENDED":                 Boolean,
			"MAX_CLUSTER_COUNT":                   Between(1, 300),
			"MAX_CONCURRENCY_LEVEL":               natural,
			"MIN_CLUSTER_COUNT":                   Between(1, 300),
			"QUERY_ACCELERATION_MAX_SCALE_FACTOR": Between(0, 100),
			"RESOURCE_CONSTRAINT":                 hardware,
			"RESOURCE_MONITOR":                    AnyText,
			"SCALING_POLICY":                      OneOf("STANDARD", "ECONOMY"),
			"STATEMENT_QUEUED_TIMEOUT_IN_SECONDS": natural,
			"STATEMENT_TIMEOUT_IN_SECONDS":        Between(0, 604800),
			"WAIT_FOR_COMPLETION":                 Boolean,
			"WAREHOUSE_SIZE":                      warehouseSize,
			"WAREHOUSE_TYPE":                      OneOf("STANDARD", "SNOWPARK-OPTIMIZED", "ADAPTIVE"),
		}),
		Permanent: []string{"INITIALLY_SUSPENDED"},
	},
	catalog.ResourceMonitor: {
		Options: Set{
			"COMMENT":         AnyText,
			"CREDIT_QUOTA":    natural,
			"END_TIMESTAMP":   AnyText,
			"FREQUENCY":       OneOf("MONTHLY", "DAILY", "WEEKLY", "YEARLY", "NEVER"),
			"NOTIFY_USERS":    AnyText,
			"START_TIMESTAMP": AnyText,
			"TRIGGERS":        AnyText,
		},
	},
	catalog.Role: {
		Options: Common,
	},
	catalog.DatabaseRole: {
		Options: Common,
	},
	catalog.User: {
		Options: Merge(Common, Set{
			"DAYS_TO_EXPIRY":          AnyText,
			"DEFAULT_NAMESPACE":       AnyText,
			"DEFAULT_ROLE":            AnyText,
			"DEFAULT_SECONDARY_ROLES": AnyText,
			"DEFAULT_WAREHOUSE":       AnyText,
			"DISABLED":                AnyText,
			"DISPLAY_NAME":            AnyText,
			"EMAIL":                   AnyText,
			"FIRST_NAME":              AnyText,
			"LAST_NAME":               AnyText,
			"LOGIN_NAME":              AnyText,
			"MIDDLE_NAME":             AnyText,
			"MUST_CHANGE_PASSWORD":    AnyText,
			"PASSWORD":                secret,
			"RSA_PUBLIC_KEY":          AnyText,
			"RSA_PUBLIC_KEY_2":        AnyText,
			"TYPE":                    AnyText,
		}),
	},
	catalog.Share: {
		Options: Merge(Common, Set{
			"ACCOUNTS":           AnyText,
			"SHARE_RESTRICTIONS": AnyText,
		}),
	},
	catalog.Integration: {
		Options: Merge(Common, Set{
			"ALLOWED_RECIPIENTS":              stringList,
			"API_ALLOWED_PREFIXES":            AnyText,
			"API_AWS_ROLE_ARN":                AnyText,
			"API_BLOCKED_PREFIXES":            AnyText,
			"API_KEY":                         secret,
			"API_PROVIDER":                    AnyText,
			"AWS_SNS_ROLE_ARN":                AnyText,
			"AWS_SNS_TOPIC_ARN":               AnyText,
			"AZURE_AD_APPLICATION_ID":         AnyText,
			"AZURE_EVENT_GRID_TOPIC_ENDPOINT": AnyText,
			"AZURE_STORAGE_QUEUE_PRIMARY_URI": AnyText,
			"AZURE_TENANT_ID":                 AnyText,
			"DEFAULT_RECIPIENTS":              AnyText,
			"DEFAULT_SUBJECT":                 AnyText,
			"DIRECTION":                       AnyText,
			"ENABLED":                         Boolean,
			"GCP_PUBSUB_SUBSCRIPTION_NAME":    AnyText,
			"GCP_PUBSUB_TOPIC_NAME":           AnyText,
			"GOOGLE_AUDIENCE":                 AnyText,
			"NOTIFICATION_PROVIDER":           AnyText,
			"STORAGE_ALLOWED_LOCATIONS":       stringList,
			"STORAGE_AWS_EXTERNAL_ID":         AnyText,
			"STORAGE_AWS_OBJECT_ACL":          AnyText,
			"STORAGE_AWS_ROLE_ARN":            AnyText,
			"STORAGE_BLOCKED_LOCATIONS":       stringList,
			"STORAGE_PROVIDER":                OneOf("S3", "S3GOV", "S3CHINA", "GCS", "AZURE"),
			"TYPE":                            upperCase,
			"USE_PRIVATELINK_ENDPOINT":        AnyText,
			"WEBHOOK_BODY_TEMPLATE":           AnyText,
			"WEBHOOK_HEADERS":                 AnyText,
			"WEBHOOK_SECRET":                  AnyText,
			"WEBHOOK_URL":                     AnyText,
		}),
		Permanent: []string{"TYPE"},
	},
	catalog.Table: {
		Options: Merge(Common, optionsOf(TableParameters), Set{
			"CHANGE_TRACKING":         Boolean,
			"CLUSTER BY":              AnyText,
			"COPY GRANTS":             AnyText,
			"COPY TAGS":               AnyText,
			"ENABLE_SCHEMA_EVOLUTION": Boolean,
			"STAGE_COPY_OPTIONS":      AnyText,
			"STAGE_FILE_FORMAT":       AnyText,
		}),
		Temporary: true,
		Transient: true,
	},
	catalog.DynamicTable: {
		Options: Merge(Common, optionsOf(TableParameters), Set{
			"CLUSTER BY":               AnyText,
			"COPY GRANTS":              AnyText,
			"COPY TAGS":                AnyText,
			"EXECUTE AS USER":          AnyText,
			"IMMUTABLE WHERE":          AnyText,
			"INITIALIZATION_WAREHOUSE": AnyText,
			"INITIALIZE":               OneOf("ON_CREATE", "ON_SCHEDULE"),
			"LAG":                      targetLag,
			"LOG_LEVEL":                logOptions["LOG_LEVEL"],
			"REFRESH_MODE":             OneOf("AUTO", "FULL", "INCREMENTAL", "ADAPTIVE", "CUSTOM_INCREMENTAL"),
			"REQUIRE USER":             AnyText,
			"SCHEDULER":                OneOf("ENABLE", "DISABLE"),
			"TARGET_LAG":               targetLag,
			"USE SECONDARY ROLES":      AnyText,
			"WAREHOUSE":                AnyText,
		}),
		Permanent: []string{"REFRESH_MODE", "INITIALIZE"},
		Operable:  []string{"TARGET_LAG", "LAG", "WAREHOUSE", "INITIALIZATION_WAREHOUSE", "SCHEDULER"},
		Transient: true,
	},
	catalog.ExternalTable: {
		Options: Merge(Common, Set{
			"AUTO_REFRESH":      Boolean,
			"AWS_SNS_TOPIC":     AnyText,
			"COPY GRANTS":       AnyText,
			"FILE_FORMAT":       AnyText,
			"INTEGRATION":       AnyText,
			"LOCATION":          AnyText,
			"PARTITION BY":      AnyText,
			"PARTITION_TYPE":    OnlyAs("AUTO"),
			"PATTERN":           AnyText,
			"REFRESH_ON_CREATE": Boolean,
			"TABLE_FORMAT":      OnlyAs("UNSPECIFIED"),
		}),
		Permanent: []string{"LOCATION", "FILE_FORMAT", "PATTERN", "PARTITION BY", "AWS_SNS_TOPIC", "INTEGRATION", "REFRESH_ON_CREATE", "PARTITION_TYPE", "TABLE_FORMAT"},
	},
	catalog.View: {
		Options: Merge(Common, Set{
			"CHANGE_TRACKING": Boolean,
			"COPY GRANTS":     AnyText,
			"COPY TAGS":       AnyText,
		}),
		Temporary: true,
		Secure:    true,
	},
	catalog.MaterializedView: {
		Options: Merge(Common, Set{
			"CLUSTER BY":  AnyText,
			"COPY GRANTS": AnyText,
		}),
		Secure: true,
	},
	catalog.Stream: {
		Options: Merge(Common, Set{
			"APPEND_ONLY":       Boolean,
			"COPY GRANTS":       AnyText,
			"INSERT_ONLY":       Boolean,
			"SHOW_INITIAL_ROWS": Boolean,
		}),
		Permanent: []string{"APPEND_ONLY", "INSERT_ONLY", "SHOW_INITIAL_ROWS"},
	},
	catalog.Task: {
		Options: taskOptions(),
	},
	catalog.Alert: {
		Options: Merge(Common, Set{
			"CONFIG":                           AnyText,
			"RUNBOOK":                          AnyText,
			"SCHEDULE":                         AnyText,
			"SUSPEND_ALERT_AFTER_NUM_FAILURES": natural,
			"WAREHOUSE":                        AnyText,
		}),
	},
	catalog.Sequence: {
		Options: Merge(Common, Set{
			"INCREMENT": integer,
			"NOORDER":   AnyText,
			"ORDER":     AnyText,
			"START":     integer,
		}),
		Permanent: []string{"START"},
	},
	catalog.Stage: {
		Options: Merge(Common, accessOptions, Set{
			"AWS_ACCESS_POINT_ARN":     AnyText,
			"COPY_OPTIONS":             AnyText,
			"DIRECTORY":                AnyText,
			"ENDPOINT":                 AnyText,
			"FILE_FORMAT":              AnyText,
			"URL":                      AnyText,
			"USE_PRIVATELINK_ENDPOINT": AnyText,
		}),
		Temporary: true,
	},
	catalog.FileFormat: {
		Options:   Merge(Common, formatChecks),
		Temporary: true,
	},
	catalog.Pipe: {
		Options: Merge(Common, Set{
			"AUTO_INGEST":           Boolean,
			"AWS_SNS_TOPIC":         AnyText,
			"ERROR_INTEGRATION":     AnyText,
			"INTEGRATION":           AnyText,
			"LOG_EVENT_LEVEL":       logOptions["LOG_LEVEL"],
			"PIPE_EXECUTION_PAUSED": Boolean,
		}),
		Permanent: []string{"AUTO_INGEST", "AWS_SNS_TOPIC", "INTEGRATION"},
		Operable:  []string{"PIPE_EXECUTION_PAUSED", "ERROR_INTEGRATION"},
	},
	catalog.Function: {
		Options:   routineOptions,
		Permanent: fixedInRoutines,
		Temporary: true,
		Secure:    true,
	},
	catalog.Procedure: {
		Options: Merge(routineOptions, Set{
			"EXECUTE AS": OneOf("OWNER", "CALLER"),
		}),
		Permanent: fixedInRoutines,
		Temporary: true,
		Secure:    true,
	},
	catalog.Tag: {
		Options: Merge(Common, Set{
			"ALLOWED_VALUES": AnyText,
		}),
	},
	catalog.MaskingPolicy: {
		Options: Merge(Common, Set{
			"EXEMPT_OTHER_POLICIES": Boolean,
		}),
		Permanent: []string{"EXEMPT_OTHER_POLICIES"},
	},
	catalog.RowAccessPolicy: {
		Options: Merge(Common, Set{
			"EXEMPT_OTHER_POLICIES": Boolean,
		}),
		Permanent: []string{"EXEMPT_OTHER_POLICIES"},
	},
}

var containerOptions = Merge(Common, optionsOf(TableParameters, TaskParameters), logOptions, Set{
	"CATALOG": OnlyAs("SNOWFLAKE"),
})

var routineOptions = Merge(Common, logOptions, Set{
	"API_INTEGRATION":              AnyText,
	"ARTIFACT_REPOSITORY":          AnyText,
	"CALLED ON NULL INPUT":         AnyText,
	"COMPRESSION":                  AnyText,
	"CONTEXT_HEADERS":              AnyText,
	"COPY GRANTS":                  AnyText,
	"EXTERNAL_ACCESS_INTEGRATIONS": AnyText,
	"HANDLER":                      AnyText,
	"HEADERS":                      AnyText,
	"IMMUTABLE":                    AnyText,
	"IMPORTS":                      AnyText,
	"LANGUAGE":                     AnyText,
	"MAX_BATCH_ROWS":               AnyText,
	"MEMOIZABLE":                   AnyText,
	"PACKAGES":                     AnyText,
	"REQUEST_TRANSLATOR":           AnyText,
	"RESPONSE_TRANSLATOR":          AnyText,
	"RUNTIME_VERSION":              AnyText,
	"SECRETS":                      AnyText,
	"STRICT":                       AnyText,
	"TARGET_PATH":                  AnyText,
	"VOLATILE":                     AnyText,
})

var fixedInRoutines = []string{
	"LANGUAGE", "STRICT", "CALLED ON NULL INPUT", "IMMUTABLE", "VOLATILE", "MEMOIZABLE",
	"RUNTIME_VERSION", "PACKAGES", "IMPORTS", "HANDLER", "TARGET_PATH",
}

func taskOptions() Set {
	allowed := Merge(Common, Session, optionsOf(TaskParameters), Set{
		"ALLOW_OVERLAPPING_EXECUTION": Boolean,
		"AUTOCOMMIT":                  OneOf("TRUE"),
		"CONFIG":                      AnyText,
		"COPY GRANTS":                 AnyText,
		"ERROR_INTEGRATION":           AnyText,
		"EXECUTE AS USER":             AnyText,
		"FINALIZE":                    AnyText,
		"OVERLAP_POLICY":              OneOf("NO_OVERLAP", "ALLOW_CHILD_OVERLAP", "ALLOW_ALL_OVERLAP"),
		"SCHEDULE":                    AnyText,
		"SUCCESS_INTEGRATION":         AnyText,
		"TARGET_COMPLETION_INTERVAL":  AnyText,
		"WAREHOUSE":                   AnyText,
	})
	delete(allowed, "SEARCH_PATH")
	return allowed
}
