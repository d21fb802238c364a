package anchor

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// SQL returns the Snowflake script that deploys m in the current database, as
// [Deploy] does but with every step in SQL. It also changes a mapping that is there,
// and is safe to run again after a failure. Run it while no launch is running.
func (m Mapping) SQL() (string, error) {
	l, err := compile(m, nil)
	if err != nil {
		return "", err
	}
	statements := l.objectsSQL()
	for i, s := range steps {
		start := scheduleSQL(l.schedule) + "\nWHEN " + strings.Join(sqltext.Each(streams, func(s struct{ stream, on object }) string {
			return "SYSTEM$STREAM_HAS_DATA(" + ident.Literal(s.stream.String()) + ")"
		}), "\n  OR ")
		if i > 0 {
			start = "AFTER " + steps[i-1].task().String()
		}
		statements = append(statements, l.taskSQL(s.task(), start, s.sql(l)))
	}
	return sqltext.Script(append(statements, enableSQL)), nil
}

const enableSQL = "SELECT SYSTEM$TASK_DEPENDENTS_ENABLE('META.TSK_LAUNCH')"

// objectsSQL makes everything but the steps' tasks, and drops those.
func (l *layout) objectsSQL() []string {
	statements := sqltext.Each(schemas, func(name string) string { return "CREATE SCHEMA IF NOT EXISTS " + name })
	// Creating a schema makes it the current one, so every name here has its schema.
	statements = append(statements, deployed.createSQL())
	parts := l.fixedParts()
	for _, p := range parts {
		statements = append(statements, p.guardSQL())
	}
	statements = append(statements, "ALTER TASK IF EXISTS "+steps[0].task().String()+" SUSPEND")
	for _, s := range slices.Backward(steps) {
		statements = append(statements, "DROP TASK IF EXISTS "+s.task().String())
	}
	for _, t := range []object{landing, archive, history, starts, ends, counts, rejects, fieldTypes, discoveries, backfills} {
		statements = append(statements, t.createSQL())
	}
	for _, s := range streams {
		statements = append(statements, fmt.Sprintf("CREATE STREAM IF NOT EXISTS %s ON TABLE %s APPEND_ONLY = TRUE", s.stream, s.on))
	}
	statements = append(statements, launchesView, fieldsView)
	if len(parts) > 0 {
		statements = append(statements, recordSQL(parts...))
	}
	for _, e := range l.entities {
		statements = append(statements, e.createSQL())
		for _, p := range e.properties {
			statements = append(statements, p.createSQL())
		}
	}
	statements = append(statements, l.forgetSQL())
	for _, m := range l.models {
		statements = append(statements, m.deploySQL())
	}
	for _, e := range l.entities {
		statements = append(statements, viewSQL(e.view.String(), e.wideSQL()))
	}
	for _, s := range l.snapshots {
		statements = append(statements, l.snapshotSQL(s)...)
	}
	for _, m := range l.marts {
		statements = append(statements, viewSQL(m.Name, m.Query))
	}
	return append(statements, l.scheduledSQL(table("META", "TSK_MOVE_HISTORY"), task.Cron("0 0 1 * *", "UTC"), moveSQL)...)
}

func columnsSQL(columns []storage.Column) string {
	return sqltext.Block(strings.Join(sqltext.Each(columns, func(c storage.Column) string {
		text := ident.Quote(c.Name) + " " + sqltext.Type(c.Type)
		if c.Default != nil {
			text += " " + c.Default.String()
		}
		if c.Required {
			text += " NOT NULL"
		}
		return text
	}), ",\n"))
}

func (o object) createSQL() string {
	return "CREATE TABLE IF NOT EXISTS " + o.String() + " " + columnsSQL(o.columns)
}

func viewSQL(name, query string) string { return "CREATE OR REPLACE VIEW " + name + " AS\n" + query }

func scheduleSQL(s task.Schedule) string { return "SCHEDULE = " + ident.Literal(s.String()) }

func (l *layout) taskSQL(t object, start, body string) string {
	options := "TIMEZONE = 'UTC'"
	if l.warehouse != "" {
		options = "WAREHOUSE = " + ident.Quote(l.warehouse) + "\n" + options
	}
	return "CREATE OR REPLACE TASK " + t.String() + "\n" + sqltext.Indent(options+"\n"+start) + "\nAS\n" + body
}

func (l *layout) scheduledSQL(t object, s task.Schedule, body string) []string {
	return []string{l.taskSQL(t, scheduleSQL(s), body), "ALTER TASK " + t.String() + " RESUME"}
}

// A part is a row of META.MAPPING, by which a deployment knows what is there.
type part struct{ kind, name, definition string }

func (p part) rowSQL() string {
	return "(" + strings.Join(sqltext.Each([]string{p.kind, p.name, p.definition}, ident.Literal), ", ") + ")"
}

// existsSQL is the condition that p is deployed with a definition that compares so with its own.
func (p part) existsSQL(operator string) string {
	return sqltext.Exists(deployed.String(), fmt.Sprintf("KIND = '%s' AND NAME = %s AND DEFINITION %s %s", p.kind, ident.Literal(p.name), operator, ident.Literal(p.definition)))
}

func (p part) guardSQL() string {
	message := fmt.Sprintf("The %s %s is deployed with another definition, and its rows would not match. Map it under a new name.", p.kind, p.name)
	return script("changed EXCEPTION (-20001, "+ident.Literal(message)+");", when(p.existsSQL("<>"), "RAISE changed"))
}

func recordSQL(parts ...part) string {
	return "INSERT INTO " + deployed.String() + "\nSELECT * FROM " + sqltext.Block("VALUES\n"+strings.Join(sqltext.Each(parts, part.rowSQL), ",\n")) +
		"\nEXCEPT SELECT * FROM " + deployed.String()
}

// fixedParts returns what no later mapping may redefine, since stored rows depend on it.
func (l *layout) fixedParts() (parts []part) {
	for _, m := range l.models {
		for _, in := range m.inputs {
			into := in.destination()
			parts = append(parts, part{"field", fmt.Sprintf("of %s for %s", m.event, into), in.text})
		}
	}
	for _, e := range l.entities {
		for _, p := range e.properties {
			of := sqltext.Type(p.typ)
			if p.to != nil {
				of = p.to.String()
			}
			parts = append(parts, part{"table", p.String(), e.String() + " " + historyNames[p.history] + " " + of})
		}
	}
	for _, s := range l.snapshots {
		definition := fmt.Sprintf("query %x", sha256.Sum256([]byte(s.query)))
		if s.entity != nil {
			definition = s.entity.String()
		}
		parts = append(parts, part{"table", s.String(), definition})
	}
	return parts
}

// destination returns the table of DDS that in fills.
func (in *input) destination() object {
	if in.into != nil {
		return in.into.object
	}
	return in.keyOf.object
}

// forgetSQL drops the tasks of snapshots, and has a model that is no longer mapped count as new if it returns.
func (l *layout) forgetSQL() string {
	kept := append(sqltext.Each(l.models, func(m *model) string { return ident.Literal(m.event) }), "''")
	return script("tasks CURSOR FOR SELECT NAME FROM "+deployed.String()+" WHERE KIND = 'task';",
		"FOR t IN tasks DO\n  EXECUTE IMMEDIATE 'DROP TASK IF EXISTS ' || t.NAME;\nEND FOR",
		"DELETE FROM "+deployed.String()+" WHERE KIND = 'task' OR KIND = 'model' AND NAME NOT IN ("+strings.Join(kept, ", ")+")")
}

// deploySQL makes m's table if m is new or has changed, and has the next launch load it from the whole archive.
func (m *model) deploySQL() string {
	p := part{"model", m.event, strings.Join(sqltext.Each(m.inputs, func(in *input) string { return in.destination().String() }), ", ")}
	return script("", when("NOT "+p.existsSQL("="),
		"DELETE FROM "+deployed.String()+" WHERE KIND = 'model' AND NAME = "+ident.Literal(m.event),
		"CREATE OR REPLACE TABLE "+m.String()+" "+columnsSQL(m.columns),
		"INSERT INTO "+backfills.String()+" VALUES ("+ident.Literal(m.event)+")",
		"INSERT INTO "+deployed.String()+" VALUES "+p.rowSQL()))
}

func (e *entity) wideSQL() string {
	items, from := []string{"e.ID", "e.NATURAL_KEY"}, e.String()+" e"
	for i, p := range e.properties {
		source := p.String()
		if p.history == Full {
			source = sqltext.Block(sqltext.Select([]string{"*"}, source, p.firstSQL()))
		}
		from += fmt.Sprintf("\nLEFT JOIN %s p%d ON p%[2]d.ID = e.ID", source, i)
		item := fmt.Sprintf("p%d.VALUE", i)
		if p.to != nil {
			from += fmt.Sprintf("\nLEFT JOIN %s t%d ON t%[2]d.ID = p%[2]d.TARGET_ID", p.to, i)
			item = fmt.Sprintf("t%d.NATURAL_KEY", i)
		}
		items = append(items, sqltext.As(item, p.label))
	}
	return sqltext.Select(items, from)
}

func (l *layout) snapshotSQL(s snapshot) []string {
	query, columns := s.query, ""
	var widen []string
	if e := s.entity; e != nil {
		query = "SELECT * FROM " + e.view.String()
		names := []string{"TAKEN_AT", surrogate.Name, naturalKey.Name}
		for _, p := range e.properties {
			names = append(names, p.label)
			widen = append(widen, fmt.Sprintf("ALTER TABLE %s ADD COLUMN IF NOT EXISTS %s %s", s, ident.Quote(p.label), sqltext.Type(p.typ)))
		}
		columns = " (" + sqltext.Names(names) + ")"
	}
	rows := "SELECT SYSDATE() AS TAKEN_AT, * FROM " + sqltext.Block(query)
	return slices.Concat(
		[]string{"CREATE TABLE IF NOT EXISTS " + s.String() + " AS\n" + rows + " WHERE FALSE"}, widen,
		[]string{"INSERT INTO " + deployed.String() + " VALUES " + part{"task", s.task().String(), ""}.rowSQL()},
		l.scheduledSQL(s.task(), s.schedule, "INSERT INTO "+s.String()+columns+"\n"+rows))
}

// Only what is in the history is deleted, in case an old event is archived between the two statements.
var moveSQL = script("", atomically(
	"INSERT INTO SAA_HISTORY.EVENTS SELECT * FROM SAA.EVENTS WHERE EVENT_DT < DATE_TRUNC('MONTH', SYSDATE())",
	"DELETE FROM SAA.EVENTS WHERE EVENT_ID IN (SELECT EVENT_ID FROM SAA_HISTORY.EVENTS)"))

const launchesView = `CREATE OR REPLACE VIEW META.LAUNCHES AS
SELECT s.LAUNCH_ID, s.STARTED_AT, e.ENDED_AT, c.COUNTS
FROM META.LAUNCH_STARTS s
LEFT JOIN META.LAUNCH_ENDS e ON e.LAUNCH_ID = s.LAUNCH_ID
LEFT JOIN (
  SELECT LAUNCH_ID, OBJECT_AGG(OBJECT, TO_VARIANT(N)) AS COUNTS
  FROM (SELECT LAUNCH_ID, OBJECT, SUM(ROW_COUNT) AS N FROM META.LAUNCH_COUNTS GROUP BY LAUNCH_ID, OBJECT)
  GROUP BY LAUNCH_ID
) c ON c.LAUNCH_ID = s.LAUNCH_ID`

const fieldsView = `CREATE OR REPLACE VIEW META.FIELDS AS
SELECT MODEL, FIELD, LISTAGG(TYPE, ', ') WITHIN GROUP (ORDER BY TYPE) AS TYPES,
  SUM(IFF(TYPE = 'NULL_VALUE', 0, SEEN)) AS NON_NULL, MIN(MINIMUM) AS MINIMUM, MAX(MAXIMUM) AS MAXIMUM
FROM META.FIELD_TYPES
GROUP BY MODEL, FIELD`
