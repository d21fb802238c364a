package spec_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
	"github.com/firnlib/firn/task"
)

func newAccount(t *testing.T) *firn.Account {
	a := firn.New(firn.WithTick(0))
	t.Cleanup(func() { assert.NoError(t, a.Close()) })
	query(t, a, `create table t (n int); create view v as select n from t; create secure view hidden as select n from t;
		create dynamic table d target_lag = '1 minute' warehouse = compute_wh as select n from t;
		create stream changes on table t;
		create task root warehouse = compute_wh schedule = '5 minutes' as select 1`)
	return a
}

// query returns each row by the names of its columns, but for some.
func query(t *testing.T, a *firn.Account, text string, except ...string) (rows []map[string]any) {
	r, err := a.Query(t.Context(), text)
	require.NoError(t, err, text)
	for _, row := range r.Rows {
		named := map[string]any{}
		for i, c := range r.Columns {
			if !slices.Contains(except, c.Name) {
				named[c.Name] = row[i]
			}
		}
		rows = append(rows, named)
	}
	require.NotEmpty(t, rows, text)
	return rows
}

func TestStreamsFromGoAndSQLAgree(t *testing.T) {
	modes := map[string]stream.Options{
		"":                        {},
		" append_only=true":       {Mode: stream.AppendOnly},
		" show_initial_rows=true": {InitialRows: true},
		" append_only=true show_initial_rows=true": {Mode: stream.AppendOnly, InitialRows: true},
	}
	for name, kind := range map[string]string{"T": "table", "V": "view", "HIDDEN": "view", "D": "dynamic table"} {
		for written, options := range modes {
			t.Run(name+written, func(t *testing.T) {
				inGo, inSQL := newAccount(t), newAccount(t)
				source, err := inGo.Relation(name)
				require.NoError(t, err)
				_, err = inGo.CreateStream("s", source, options)
				require.NoError(t, err)

				create := "create or replace stream S on " + kind + " TEST.PUBLIC." + name + written + ";"
				assert.Equal(t, create, query(t, inGo, "select get_ddl('stream', 's') ddl")[0]["DDL"])
				_, err = inSQL.Exec(t.Context(), create)
				if name == "D" && options.Mode == stream.AppendOnly {
					require.ErrorIs(t, err, firn.ErrInvalid, "Go takes what Snowflake refuses")
					return
				}
				require.NoError(t, err)
				for _, text := range []string{"show streams", "show terse streams", "describe stream s", "select get_ddl('stream', 's')"} {
					assert.Equal(t, query(t, inSQL, text), query(t, inGo, text), text)
				}
			})
		}
	}
}

func TestTasksFromGoAndSQLAgree(t *testing.T) {
	// Ids are drawn in order, so these are those of every account that newAccount makes.
	sample := newAccount(t)
	root, err := sample.Task("root")
	require.NoError(t, err)
	changes, err := sample.Stream("changes")
	require.NoError(t, err)

	const on, when = "warehouse = compute_wh ", " when system$stream_has_data('changes')"
	for written, s := range map[string]task.Spec{
		on:                            {},
		on + "schedule = '2 MINUTES'": {Schedule: task.Every(2 * time.Minute)},
		on + "schedule = 'USING CRON 0 9 * * * UTC'": {Schedule: task.Cron("0 9 * * *", "UTC")},
		on + "after root":                                         {After: []task.Task{root}},
		on + "finalize = root":                                    {Finalize: root},
		on + when:                                                 {When: changes.HasData},
		on + `config = '{"a": 1}'`:                                {Config: `{"a": 1}`},
		on + "allow_overlapping_execution = true":                 {Overlap: task.AllowChildOverlap},
		on + "overlap_policy = allow_all_overlap":                 {Overlap: task.AllowAllOverlap},
		on + "task_auto_retry_attempts = 2":                       {Params: task.Params{Retries: 2}},
		on + "suspend_task_after_num_failures = 0":                {Params: task.Params{SuspendAfter: task.Never}},
		on + "user_task_timeout_ms = 1500":                        {Params: task.Params{Timeout: 1500 * time.Millisecond}},
		on + "statement_timeout_in_seconds = 60":                  {Params: task.Params{StatementTimeout: time.Minute}},
		on + "user_task_minimum_trigger_interval_in_seconds = 15": {Params: task.Params{TriggerInterval: 15 * time.Second}},
		"": {Serverless: true},
		"target_completion_interval = '15 MINUTES'" + when: {Serverless: true, TargetCompletion: 15 * time.Minute, When: changes.HasData},
	} {
		t.Run(written, func(t *testing.T) {
			inGo, inSQL := newAccount(t), newAccount(t)
			s.Run = func(*task.Run) error { return nil }
			_, err := inGo.CreateTask("k", s)
			require.NoError(t, err)
			query(t, inSQL, "create task k "+written+" as select 1")
			for _, text := range []string{"show tasks", "show terse tasks", "describe task k", "show parameters in task k"} {
				assert.Equal(t, query(t, inSQL, text, "definition", "condition"), query(t, inGo, text, "definition", "condition"), text)
			}
		})
	}
}

func TestEachWayInSeesWhatTheOtherAltered(t *testing.T) {
	a := newAccount(t)
	root, err := a.Task("root")
	require.NoError(t, err)
	query(t, a, "alter task root set task_auto_retry_attempts = 5, timezone = 'Asia/Tokyo', comment = 'kept'")
	require.NoError(t, a.Update(t.Context(), func(tx *storage.Tx) error {
		return root.Alter(tx, func(s *task.Spec) error {
			assert.Equal(t, 5, s.Retries)
			s.Retries = 2
			s.Schedule = task.Every(time.Minute)
			s.Serverless = true
			return nil
		})
	}))
	retries := query(t, a, "show parameters like '%retry%' in task root")[0]
	assert.Equal(t, []any{"2", "TASK"}, []any{retries["value"], retries["level"]})
	assert.Equal(t, "create or replace task ROOT\n\tcomment='kept'\n\tschedule='1 MINUTES'\n\ttask_auto_retry_attempts=2\n\ttimezone='Asia/Tokyo'\n\tas select 1;",
		query(t, a, "select get_ddl('task', 'root') ddl")[0]["DDL"])
}
