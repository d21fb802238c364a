package exec

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

// A parameter is a setting that is inherited: from the account by sessions, or by databases and what they hold.
type parameter struct {
	initial string
	check   check
	apply   func(s *value.Settings, text string) // nil unless it changes conversions
}

func format(field func(*value.Settings) *string) parameter {
	return parameter{*field(&value.DefaultSettings), anyText, func(s *value.Settings, text string) { *field(s) = text }}
}

func number(field func(*value.Settings) *int, least, most int64) parameter {
	return parameter{strconv.Itoa(*field(&value.DefaultSettings)), between(least, most), func(s *value.Settings, text string) {
		*field(s), _ = strconv.Atoi(text)
	}}
}

func binaryFormat(field func(*value.Settings) *value.BinaryFormat, names ...string) parameter {
	return parameter{"HEX", oneOf(names...), func(s *value.Settings, text string) { *field(s), _ = value.ParseBinaryFormat(text) }}
}

func fixed(at string) parameter { return parameter{initial: at, check: onlyAs(at)} }

var timestampKinds = map[string]value.Kind{"TIMESTAMP_NTZ": value.TimestampNTZ, "TIMESTAMP_LTZ": value.TimestampLTZ, "TIMESTAMP_TZ": value.TimestampTZ}

// logOptions change nothing here, where there is no event table.
var logOptions = options{
	"LOG_LEVEL": oneOf("TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL", "OFF"), "TRACE_LEVEL": oneOf("ALWAYS", "ON_EVENT", "PROPAGATE", "OFF"),
}

var sessionParameters = map[string]parameter{
	"TIMEZONE": {"UTC",
		func(text string) (string, error) { _, err := value.LoadLocation(text); return text, err },
		func(s *value.Settings, text string) { s.Location, _ = value.LoadLocation(text) }},
	"TIMESTAMP_TYPE_MAPPING": {"TIMESTAMP_NTZ", oneOf("TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP_TZ"),
		func(s *value.Settings, text string) { s.TimestampKind = timestampKinds[text] }},

	"DATE_INPUT_FORMAT":           format(func(s *value.Settings) *string { return &s.DateInput }),
	"TIME_INPUT_FORMAT":           format(func(s *value.Settings) *string { return &s.TimeInput }),
	"TIMESTAMP_INPUT_FORMAT":      format(func(s *value.Settings) *string { return &s.TimestampInput }),
	"DATE_OUTPUT_FORMAT":          format(func(s *value.Settings) *string { return &s.DateOutput }),
	"TIME_OUTPUT_FORMAT":          format(func(s *value.Settings) *string { return &s.TimeOutput }),
	"TIMESTAMP_OUTPUT_FORMAT":     format(func(s *value.Settings) *string { return &s.TimestampOutput }),
	"TIMESTAMP_NTZ_OUTPUT_FORMAT": format(func(s *value.Settings) *string { return &s.TimestampNTZOutput }),
	"TIMESTAMP_LTZ_OUTPUT_FORMAT": format(func(s *value.Settings) *string { return &s.TimestampLTZOutput }),
	"TIMESTAMP_TZ_OUTPUT_FORMAT":  format(func(s *value.Settings) *string { return &s.TimestampTZOutput }),
	"BINARY_INPUT_FORMAT":         binaryFormat(func(s *value.Settings) *value.BinaryFormat { return &s.BinaryInput }, "HEX", "BASE64", "UTF8", "UTF-8"),
	"BINARY_OUTPUT_FORMAT":        binaryFormat(func(s *value.Settings) *value.BinaryFormat { return &s.BinaryOutput }, "HEX", "BASE64"),
	"WEEK_START":                  number(func(s *value.Settings) *int { return &s.WeekStart }, 0, 7),
	"WEEK_OF_YEAR_POLICY":         number(func(s *value.Settings) *int { return &s.WeekOfYearPolicy }, 0, 1),
	"TWO_DIGIT_CENTURY_START":     number(func(s *value.Settings) *int { return &s.TwoDigitCenturyStart }, 1900, 2100),

	"AUTOCOMMIT":                       {initial: "TRUE", check: boolean},
	"DEFAULT_NULL_ORDERING":            {initial: "LAST", check: oneOf("FIRST", "LAST")},
	"ERROR_ON_NONDETERMINISTIC_MERGE":  {initial: "TRUE", check: boolean},
	"ERROR_ON_NONDETERMINISTIC_UPDATE": {initial: "FALSE", check: boolean},
	"LOCK_TIMEOUT":                     {initial: "43200", check: natural},
	"STATEMENT_TIMEOUT_IN_SECONDS":     {initial: "172800", check: between(0, 604800)},
	"TRANSACTION_ABORT_ON_ERROR":       {initial: "FALSE", check: boolean},
	"USE_CACHED_RESULT":                {initial: "TRUE", check: boolean},

	"ABORT_DETACHED_QUERY":                {initial: "FALSE", check: boolean},
	"CLIENT_SESSION_KEEP_ALIVE":           {initial: "FALSE", check: boolean},
	"GO_QUERY_RESULT_FORMAT":              {initial: "ARROW", check: oneOf("ARROW", "JSON")},
	"LOG_LEVEL":                           {initial: "OFF", check: logOptions["LOG_LEVEL"]},
	"MULTI_STATEMENT_COUNT":               {initial: "1", check: natural},
	"NOORDER_SEQUENCE_AS_DEFAULT":         {initial: "TRUE", check: boolean},
	"QUERY_TAG":                           {check: anyText},
	"STATEMENT_QUEUED_TIMEOUT_IN_SECONDS": {initial: "0", check: natural},
	"TRACE_LEVEL":                         {initial: "OFF", check: logOptions["TRACE_LEVEL"]},

	"JSON_INDENT":                         fixed("2"),
	"QUOTED_IDENTIFIERS_IGNORE_CASE":      fixed("FALSE"),
	"ROWS_PER_RESULTSET":                  fixed("0"),
	"SEARCH_PATH":                         fixed("$current, $public"),
	"STRICT_JSON_OUTPUT":                  fixed("FALSE"),
	"TIMESTAMP_DAY_IS_ALWAYS_24H":         fixed("FALSE"),
	"TRANSACTION_DEFAULT_ISOLATION_LEVEL": fixed("READ COMMITTED"),
}

var tableParameters = map[string]parameter{
	catalog.RetentionDays:   {initial: "1", check: between(0, 90)},
	catalog.ExtensionDays:   {initial: "14", check: between(0, 90)},
	"DEFAULT_DDL_COLLATION": fixed(""),
}

var taskParameters = map[string]parameter{
	"SUSPEND_TASK_AFTER_NUM_FAILURES":               taskParameter("SUSPEND_TASK_AFTER_NUM_FAILURES", "10"),
	"TASK_AUTO_RETRY_ATTEMPTS":                      taskParameter("TASK_AUTO_RETRY_ATTEMPTS", "0"),
	"USER_TASK_TIMEOUT_MS":                          taskParameter("USER_TASK_TIMEOUT_MS", "3600000"),
	"USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS": taskParameter("USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS", "30"),
	initialSize:                          {initial: "Medium", check: serverlessSize},
	"SERVERLESS_TASK_MIN_STATEMENT_SIZE": {initial: "X-Small", check: serverlessSize},
	"SERVERLESS_TASK_MAX_STATEMENT_SIZE": {initial: "2X-Large", check: serverlessSize},
}

// taskParameter leaves the range of a parameter to package task.
func taskParameter(name, initial string) parameter {
	return parameter{initial: initial, check: func(text string) (string, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return integer(text)
		}
		return text, new(task.Params).Set(name, n)
	}}
}

func optionsOf(sets ...map[string]parameter) options {
	all := options{}
	for _, set := range sets {
		for name, p := range set {
			all[name] = p.check
		}
	}
	return all
}

var sessionOptions = optionsOf(sessionParameters)

// param returns the value of a session parameter.
func (s *Session) param(name string) string {
	text, _ := s.paramFrom(name)
	return text
}

func (s *Session) paramFrom(name string) (text string, level catalog.Kind) {
	if text, ok := s.params[name]; ok {
		return text, "SESSION"
	}
	if s.account != nil {
		if text, ok := s.account.Properties[name]; ok {
			return text, catalog.Account
		}
	}
	switch { // the store's options set these two
	case s.engine == nil:
	case name == "TIMEZONE":
		return private.Of(s.engine.Store).Settings().Zone().String(), ""
	case name == "LOCK_TIMEOUT":
		return strconv.Itoa(int(math.Ceil(max(private.Of(s.engine.Store).LockTimeout(), 0).Seconds()))), ""
	}
	return sessionParameters[name].initial, ""
}

func (s *Session) intParam(name string) int64 {
	n, _ := strconv.ParseInt(s.param(name), 10, 64)
	return n
}

// refreshSettings works the settings out again if the account has changed, and with it perhaps a parameter.
func (s *Session) refreshSettings(tx *storage.Tx) {
	if account := catalog.Root(tx); account != s.account {
		s.account, s.standard = account, private.Of(tx).Store().Settings()
		s.setParams(s.params)
	}
}

// setParams replaces the parameters of a session that has run a statement.
// Sessions that change no setting share the store's, and so share what views compute.
func (s *Session) setParams(params map[string]string) {
	s.params, s.settings = params, s.standard
	for _, set := range [...]map[string]string{s.account.Properties, params} {
		for name, text := range set {
			if apply := sessionParameters[name].apply; apply != nil {
				changed := *s.settings
				apply(&changed, text)
				s.settings = &changed
			}
		}
	}
}

func (st *statement) alterSession(alter *ast.Alter) (*Result, error) {
	if st.confined {
		return nil, errConfined("ALTER SESSION")
	}
	a := alter.Actions[0]
	if a.Verb != "SET" && a.Verb != "UNSET" {
		return nil, fault.Compilation("ALTER SESSION takes SET or UNSET")
	}
	autocommit := a.Options.Get("AUTOCOMMIT") != nil
	if autocommit && st.calls > 0 {
		return nil, fault.Invalid("AUTOCOMMIT cannot be changed inside a stored procedure.")
	}
	var params map[string]string
	_, err := st.read(func() (_ *Result, err error) {
		params, err = applied(st.Binder, st.params, "SESSION", sessionOptions, a)
		return nil, err
	})
	if err == nil && autocommit && !st.borrowed {
		err = st.commit()
	}
	if err == nil {
		st.setParams(params)
	}
	return executed(), err
}

func init() { shows["PARAMETER"] = (*statement).showParameters }

func (st *statement) showParameters(show *ast.Show) (_ *Result, err error) {
	known, kind := maps.Clone(sessionParameters), catalog.Kind(show.Scope.Kind)
	var o *catalog.Object
	switch {
	case kind == "" && !show.Scope.Name.IsZero():
		return nil, fault.Compilation("SHOW PARAMETERS IN needs a kind of object before the name")
	case (kind == "" || kind == "SESSION") && st.confined:
		return nil, errConfined("SHOW PARAMETERS")
	case kind != "" && kind != "SESSION":
		if o, err = st.container(show.Scope); err != nil {
			return nil, err
		}
		maps.Copy(known, tableParameters)
		maps.Copy(known, taskParameters)
		maps.DeleteFunc(known, func(name string, _ parameter) bool { return kinds[o.Kind].options[name] == nil })
	}
	list := newListing("key value default level description type")
	for _, name := range slices.Sorted(maps.Keys(known)) {
		initial := known[name].initial
		text, level := st.paramFrom(name)
		if o != nil {
			var from *catalog.Object
			if text, from = catalog.Parameter(st.Tx, o, name); from != nil {
				level = from.Kind
			} else {
				text, level = initial, ""
			}
		}
		typ := "STRING"
		if _, err := boolean(initial); err == nil {
			typ, text, initial = "BOOLEAN", value.Lower(text), value.Lower(initial)
		} else if _, err := integer(initial); err == nil {
			typ = "NUMBER"
		}
		if wanted(show, name) {
			list.add(name, text, initial, level, "", typ)
		}
	}
	return list, nil
}
