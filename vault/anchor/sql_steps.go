package anchor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

func body(statements ...string) string { return sqltext.Indent(strings.Join(statements, ";\n") + ";") }

// script spells a block as one statement that any client can send.
func script(declarations string, statements ...string) string {
	if declarations != "" {
		declarations = "DECLARE\n" + sqltext.Indent(declarations) + "\n"
	}
	return "EXECUTE IMMEDIATE $$\n" + declarations + "BEGIN\n" + body(statements...) + "\nEND;\n$$"
}

func when(condition string, statements ...string) string {
	return "IF (" + condition + ") THEN\n" + body(statements...) + "\nEND IF"
}

func atomically(statements ...string) string {
	return "BEGIN\n" + body(slices.Concat([]string{"BEGIN TRANSACTION"}, statements, []string{"COMMIT"})...) +
		"\nEXCEPTION WHEN OTHER THEN\n" + body("ROLLBACK", "RAISE") + "\nEND"
}

// inLaunch spells a step of the open launch. A query of the stream does not consume it.
func inLaunch(statement string) string {
	return script("launch INT;\nwritten INT;",
		"SELECT MAX(LAUNCH_ID) INTO :launch FROM "+openLaunch.String(), when("launch IS NULL", "RETURN NULL"), statement)
}

// counted follows DML with the logging of how many rows of t it wrote.
func counted(t object, dml string) string {
	return dml + ";\nwritten := SQLROWCOUNT;\n" +
		when("written > 0", "INSERT INTO "+counts.String()+" VALUES (:launch, "+ident.Literal(t.String())+", :written)")
}

func insertSQL(t object, query string) string {
	return counted(t, "INSERT INTO "+t.String()+"\n"+query)
}

func (l *layout) launchSQL() string {
	empty := sqltext.Each(l.models, func(m *model) string { return "TRUNCATE TABLE " + m.String() })
	return script("", when("NOT EXISTS (SELECT 1 FROM "+openLaunch.String()+")",
		atomically(append(empty, "INSERT INTO "+starts.String()+" (STARTED_AT) SELECT SYSDATE()")...)))
}

func (f field) sql() string { return "GET_PATH(RAW, " + ident.Literal(f.text) + ")" }

func (l *layout) archiveSQL() string {
	var events sqltext.Chain
	events.Add("landed", sqltext.Select([]string{"*", "NULLIF(AS_VARCHAR(" + l.modelField.sql() + "), '') AS MODEL", l.timeField.sql() + "::VARCHAR AS WRITTEN_DT"}, landed.String()))
	events.Extend("timed", "IFF(WRITTEN_DT IS NULL, QUEUED_AT, CONVERT_TIMEZONE('UTC', TRY_CAST(WRITTEN_DT AS TIMESTAMP_TZ))::TIMESTAMP_NTZ) AS EVENT_DT")
	events.Extend("judged", fmt.Sprintf("CASE WHEN RAW IS NULL THEN '%s' WHEN MODEL IS NULL THEN '%s' WHEN EVENT_DT IS NULL THEN '%s' END AS REASON", notJSON, noModel, badTime))
	pass := atomically(
		insertSQL(archive, events.End("SELECT EVENT_ID, QUEUE, MODEL, EVENT_DT, RAW, :launch FROM judged WHERE REASON IS NULL")),
		insertSQL(rejects, events.End("SELECT EVENT_ID, QUEUE, MODEL, REASON, COALESCE(TO_JSON(RAW), UNPARSED), :launch FROM judged WHERE REASON IS NOT NULL")),
		when("EXISTS (SELECT 1 FROM "+landed.String()+")", fmt.Sprintf("DELETE FROM %s WHERE EVENT_ID IN (SELECT EVENT_ID FROM %s)", landing, landed)))
	return inLaunch("-- The second pass moves the stream past the deletes of the first.\nFOR pass IN 1 TO 2 DO\n" + body(pass) + "\nEND FOR")
}

const statisticsSQL = `MERGE INTO META.FIELD_TYPES t USING (
  SELECT MODEL, FIELD, TYPE, COUNT(*) AS SEEN, MIN(SCALAR) AS MINIMUM, MAX(SCALAR) AS MAXIMUM
  FROM (
    SELECT e.MODEL, f.PATH AS FIELD, TYPEOF(f.VALUE) AS TYPE,
      IFF(TYPEOF(f.VALUE) IN ('OBJECT', 'ARRAY', 'NULL_VALUE'), NULL, f.VALUE) AS SCALAR
    FROM META.NEW_IN_SAA e, LATERAL FLATTEN(INPUT => e.RAW, RECURSIVE => TRUE, MODE => 'OBJECT') f
  )
  GROUP BY MODEL, FIELD, TYPE
) s ON t.MODEL = s.MODEL AND t.FIELD = s.FIELD AND t.TYPE = s.TYPE
WHEN MATCHED THEN UPDATE SET SEEN = t.SEEN + s.SEEN, MINIMUM = LEAST(t.MINIMUM, s.MINIMUM), MAXIMUM = GREATEST(t.MAXIMUM, s.MAXIMUM)
WHEN NOT MATCHED THEN INSERT VALUES (s.MODEL, s.FIELD, s.TYPE, s.SEEN, s.MINIMUM, s.MAXIMUM)`

const discoverSQL = `SELECT MODEL, FIELD, :launch, FALSE FROM (
  SELECT MODEL, FIELD FROM META.FIELD_TYPES
  UNION SELECT MODEL, NULL FROM META.FIELD_TYPES
  EXCEPT SELECT MODEL, FIELD FROM META.DISCOVERIES
)`

func (l *layout) stageSQL() string {
	// Only DML consumes a stream, and with no model nothing else reads this one.
	statements := []string{statisticsSQL, insertSQL(discoveries, discoverSQL),
		fmt.Sprintf("INSERT INTO %s SELECT 0, MODEL, 0 FROM %s WHERE FALSE", counts, newBackfills)}
	const columns = "SELECT EVENT_ID, QUEUE, MODEL, EVENT_DT, RAW FROM "
	for _, m := range l.models {
		whole := sqltext.Block(sqltext.UnionAll(columns+history.String(), columns+archive.String()))
		statements = append(statements, "IF ("+sqltext.Exists(newBackfills.String(), "MODEL = "+ident.Literal(m.event))+") THEN\n"+
			body("TRUNCATE TABLE "+m.String(), m.stageSQL(whole))+"\nELSE\n"+body(m.stageSQL(archived.String()))+"\nEND IF")
	}
	return inLaunch(atomically(statements...))
}

// castSQL is NULL where the field is missing, null or of no use as its column's type.
func (in *input) castSQL() string {
	switch t := in.target().Type; {
	case in.keyOf != nil:
		return "NULLIF(" + in.sql() + "::VARCHAR, '')"
	case t == storage.Text:
		return in.sql() + "::VARCHAR"
	case t.Kind == value.Variant:
		return "STRIP_NULL_VALUE(" + in.sql() + ")"
	case t.Kind.IsSemiStructured():
		return "AS_" + t.Kind.String() + "(" + in.sql() + ")"
	case t.Kind == value.Binary: // which TRY_CAST does not take
		return fmt.Sprintf("IFF(LENGTH(%s) <= %d, %[1]s, NULL)", "TRY_TO_BINARY("+in.sql()+"::VARCHAR)", t.Length)
	default:
		return "TRY_CAST(" + in.sql() + "::VARCHAR AS " + sqltext.Type(t) + ")"
	}
}

func (m *model) stageSQL(source string) string {
	casts, names := []string{"EVENT_ID", "QUEUE", "MODEL", "EVENT_DT", "RAW"}, []string{"EVENT_ID", "EVENT_DT"}
	reasons := "WHEN V0 IS NULL THEN '" + noKey + "'"
	for i, in := range m.inputs {
		name := fmt.Sprint("V", i)
		if casts, names = append(casts, in.castSQL()+" AS "+name), append(names, name); in.keyOf == nil {
			reasons += fmt.Sprintf("\nWHEN %s IS NULL AND TYPEOF(%s) <> 'NULL_VALUE' THEN %s", name, in.sql(), ident.Literal(in.problem()))
		}
	}
	var events sqltext.Chain
	events.Add("typed", sqltext.Select(casts, source, "WHERE MODEL = "+ident.Literal(m.event)))
	events.Extend("judged", "CASE\n"+sqltext.Indent(reasons)+"\nEND AS REASON")
	return insertSQL(m.object, events.End(sqltext.Select(names, "judged", "WHERE REASON IS NULL"))) + ";\n" +
		insertSQL(rejects, events.End("SELECT EVENT_ID, QUEUE, MODEL, REASON, TO_JSON(RAW), :launch FROM judged j\n"+
			sqltext.Where("REASON IS NOT NULL", "NOT "+sqltext.Exists(rejects.String()+" r", "r.EVENT_ID = j.EVENT_ID"))))
}

func (l *layout) entitiesSQL() string {
	return inLaunch(atomically(sqltext.Each(l.entities, func(e *entity) string {
		keys := sqltext.UnionAll(sqltext.Each(e.keys, func(in *input) string {
			return "SELECT " + sqltext.As(ident.Quote(in.target().Name), naturalKey.Name) + " FROM " + in.model.String()
		})...)
		return insertSQL(e.object, sqltext.Select(
			[]string{"(SELECT COALESCE(MAX(ID), 0) FROM " + e.String() + ") + ROW_NUMBER() OVER (ORDER BY NATURAL_KEY)", "NATURAL_KEY", ":launch"},
			sqltext.Block("SELECT DISTINCT NATURAL_KEY FROM "+sqltext.Block(keys))+" s",
			sqltext.Where("NATURAL_KEY IS NOT NULL", "NOT "+sqltext.Exists(e.String()+" e", "e.NATURAL_KEY = s.NATURAL_KEY"))))
	})...))
}

func (l *layout) propertiesSQL() string {
	var statements []string
	for _, e := range l.entities {
		for _, p := range e.properties {
			statements = append(statements, p.loadSQL(e))
		}
	}
	return inLaunch(atomically(append(statements, fmt.Sprintf("INSERT INTO %s SELECT LAUNCH_ID, SYSDATE() FROM %s", ends, openLaunch))...))
}

// firstSQL keeps each entity's row that counts: its earliest under SCD0, and else its latest.
func (p *property) firstSQL() string {
	order := []string{eventTime.Name, eventID.Name}
	if p.history != SCD0 {
		order = sqltext.Descending(order)
	}
	return sqltext.First([]string{surrogate.Name}, order)
}

// The joins are outer, so that a key with no surrogate fails the load and is not lost.
func (p *property) loadSQL(e *entity) string {
	column := p.columns[1].Name
	rows := sqltext.Block(sqltext.UnionAll(sqltext.Each(p.inputs, func(in *input) string {
		written := "s." + ident.Quote(p.label)
		item, from := written, fmt.Sprintf("%s s\nLEFT JOIN %s e ON e.NATURAL_KEY = s.NATURAL_KEY", in.model, e)
		if p.to != nil {
			item, from = "t.ID", fmt.Sprintf("%s\nLEFT JOIN %s t ON t.NATURAL_KEY = %s", from, p.to, written)
		}
		return sqltext.Select([]string{"e.ID", item + " AS " + column, "s.EVENT_DT", "s.EVENT_ID"}, from, "WHERE "+written+" IS NOT NULL")
	})...))
	if p.history == Full {
		return insertSQL(p.object, "SELECT *, :launch FROM "+rows+" s\nWHERE NOT "+sqltext.Exists(p.String()+" t", "t.EVENT_ID = s.EVENT_ID"))
	}
	wins := ">"
	if p.history == SCD0 {
		wins = "<"
	}
	return counted(p.object, fmt.Sprintf(`MERGE INTO %s t USING %s s ON t.ID = s.ID
WHEN MATCHED AND (s.EVENT_DT %[3]s t.EVENT_DT OR s.EVENT_DT = t.EVENT_DT AND s.EVENT_ID %[3]s t.EVENT_ID) THEN
  UPDATE SET %[4]s = s.%[4]s, EVENT_DT = s.EVENT_DT, EVENT_ID = s.EVENT_ID, LAUNCH_ID = :launch
WHEN NOT MATCHED THEN INSERT VALUES (s.ID, s.%[4]s, s.EVENT_DT, s.EVENT_ID, :launch)`,
		p, sqltext.Block(sqltext.Select([]string{"*"}, rows, p.firstSQL())), wins, column))
}
