package spec

import (
	"cmp"
	"strings"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/store"
)

// A Stage is the options of a stage.
type Stage struct {
	URL            string // "" for an internal stage
	Integration    string
	Endpoint       string
	HasCredentials bool
	// The defaults of the statements that use it, as they were written.
	FileFormat, CopyOptions string

	Directory, AutoRefresh, RefreshOnCreate bool // of its directory table
}

// StageOf reads the stage o.
func StageOf(o *catalog.Object) Stage {
	directory, _ := parse.List(cmp.Or(o.Properties["DIRECTORY"], "()")) // checked when it was set
	is := func(name string, otherwise bool) bool {
		if option := directory.Get(name); option != nil {
			return strings.EqualFold(option.Text, "TRUE")
		}
		return otherwise
	}
	return Stage{
		URL:             o.Properties["URL"],
		Integration:     o.Properties["STORAGE_INTEGRATION"],
		Endpoint:        o.Properties["ENDPOINT"],
		HasCredentials:  o.Properties["CREDENTIALS"] != "",
		FileFormat:      o.Properties["FILE_FORMAT"],
		CopyOptions:     o.Properties["COPY_OPTIONS"],
		Directory:       is("ENABLE", false),
		AutoRefresh:     is("AUTO_REFRESH", false),
		RefreshOnCreate: is("REFRESH_ON_CREATE", true),
	}
}

// A Pipe is the Spec of a pipe.
type Pipe struct {
	Text string // of its COPY
	Load *ast.Load
	// The stage or table that it was made to read, and the URL that this then had.
	Stage store.ID
	URL   string
}

// PipePaused is the option that pauses a pipe.
const PipePaused = "PIPE_EXECUTION_PAUSED"

// Placeholders for the identities that Snowflake would have in a cloud.
const (
	PlaceholderUser  = "arn:aws:iam::000000000000:user/firn"
	placeholderQueue = "arn:aws:sqs:us-east-1:000000000000:firn-snowpipe"
)

// NotificationChannel returns where the pipe o hears of new files, or "".
func NotificationChannel(o *catalog.Object) string {
	if o.Properties["AUTO_INGEST"] != "TRUE" {
		return ""
	}
	return cmp.Or(o.Properties["AWS_SNS_TOPIC"], placeholderQueue)
}

// An Integration is the Spec of an integration.
type Integration struct {
	Category string // STORAGE, NOTIFICATION or API
}

// Consumers returns the names of the accounts that may use a share.
func Consumers(share *catalog.Object) []string {
	return strings.FieldsFunc(share.Properties["ACCOUNTS"], func(r rune) bool { return r == ',' })
}
