package value

import "time"

// Settings are the session parameters that change conversions. A nil *Settings
// means DefaultSettings; to change a parameter, change a copy of those.
type Settings struct {
	Location *time.Location // TIMEZONE

	// Input formats are a format model, or AUTO or empty to detect one.
	DateInput, TimeInput, TimestampInput string

	// Output formats are format models. An empty one for a single kind of
	// timestamp falls back on TimestampOutput.
	DateOutput, TimeOutput, TimestampOutput                   string
	TimestampNTZOutput, TimestampLTZOutput, TimestampTZOutput string

	BinaryInput, BinaryOutput BinaryFormat

	WeekStart            int  // 0 is ISO; 1 to 7 are Monday to Sunday
	WeekOfYearPolicy     int  // 0 is ISO; 1 puts January 1 in the first week
	TwoDigitCenturyStart int  // the earliest year that two digits can mean
	TimestampKind        Kind // TIMESTAMP_TYPE_MAPPING
}

// DefaultSettings are those of a new account, in UTC. They are never changed.
var DefaultSettings = Settings{
	Location:             time.UTC,
	DateInput:            "AUTO",
	TimeInput:            "AUTO",
	TimestampInput:       "AUTO",
	DateOutput:           "YYYY-MM-DD",
	TimeOutput:           "HH24:MI:SS",
	TimestampOutput:      "YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM",
	TimestampNTZOutput:   "YYYY-MM-DD HH24:MI:SS.FF3",
	TwoDigitCenturyStart: 1970,
	TimestampKind:        TimestampNTZ,
}

// OrDefault returns s, or DefaultSettings if s is nil.
func (s *Settings) OrDefault() *Settings {
	if s == nil {
		return &DefaultSettings
	}
	return s
}

// Zone returns the session's time zone.
func (s *Settings) Zone() *time.Location {
	if s == nil || s.Location == nil {
		return time.UTC
	}
	return s.Location
}

// InputFormat returns the format in which text is read as a date, time or timestamp of kind k.
func (s *Settings) InputFormat(k Kind) string {
	s = s.OrDefault()
	switch k {
	case Date:
		return s.DateInput
	case Time:
		return s.TimeInput
	}
	return s.TimestampInput
}

// OutputFormat returns the format in which a date, time or timestamp of kind k is printed.
func (s *Settings) OutputFormat(k Kind) string {
	s = s.OrDefault()
	format := [...]string{
		Date: s.DateOutput, Time: s.TimeOutput,
		TimestampNTZ: s.TimestampNTZOutput, TimestampLTZ: s.TimestampLTZOutput, TimestampTZ: s.TimestampTZOutput,
	}[k]
	if format == "" && k.IsTimestamp() {
		format = s.TimestampOutput
	}
	if isAuto(format) {
		return DefaultSettings.OutputFormat(k)
	}
	return format
}
