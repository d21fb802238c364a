package model

// Names are a team's own names for what a model creates. An empty one keeps its default, given
// beside it. In a pattern, {name} stands for the name of the part.
type Names struct {
	Hub       string // HUB_{name}
	Link      string // LNK_{name}
	Satellite string // SAT_{name}
	Tracking  string // XTS_{name}
	Reference string // REF_{name}
	PIT       string // PIT_{name}
	Bridge    string // BRG_{name}
	Staging   string // STG_{name}

	// The views on a satellite, where {name} is its table.
	History string // {name}_HISTORY
	Current string // {name}_CURRENT
	Live    string // {name}_LIVE

	// Loader is the {name} of a loader's stream and task. {key} is the staged key that it reads.
	Loader string // {source}_TO_{table}_{key}
	Stream string // STR_{name}
	Task   string // TSK_{name}

	// The standard columns.
	HashKey       string // {name}_HK
	LoadTime      string // LOAD_TS
	AppliedTime   string // APPLIED_TS
	Sequence      string // LOAD_SEQ
	RecordSource  string // RECORD_SOURCE
	CollisionCode string // COLLISION_CODE
	HashDiff      string // HASHDIFF
	EffectiveTime string // EFFECTIVE_TS
	StartTime     string // START_TS
	EndTime       string // END_TS
	Status        string // STATUS
	SatelliteName string // SATELLITE_NAME
	AsOf          string // AS_OF
	ValidTo       string // VALID_TO
	IsCurrent     string // IS_CURRENT
}
