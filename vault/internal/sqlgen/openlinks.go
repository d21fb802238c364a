package sqlgen

import (
	"slices"
	"strings"

	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// This file spares an effectivity satellite's loader the history of its links.
//
// Rows that are later than all that a subject has need only the rows of its open links. So each
// load that writes for a subject also lists those rows, and its last one, under a new version.
// A subject with no list, or with a late row, has its whole history read.

// openSQL is the condition that a link with the given end time is open.
func openSQL(end string) string {
	return "IFNULL(" + end + " >= " + literal(layout.EndOfTime) + ", TRUE)"
}

// recallLinks adds the timeline: the staged rows, with the earlier rows that they must be compared to.
func (t *tableSQL) recallLinks() {
	t.subjects()
	subject, list := t.Subject(), t.Open.Name
	t.steps.Add("VERSIONS", latest(list, "SUBJECTS", subject, []string{layout.Version}))
	t.steps.Add("LISTED", sqltext.Select(sqltext.Quoted(layout.NamesOf(t.Open.Columns)), quote(list)+" T",
		semiJoin("VERSIONS", append(slices.Clip(subject), layout.Version))))

	isTimely := "MIN(S.DV$FIRST) > MAX(" + column("L", t.Position[0]) + ")"
	if t.Repeats != nil { // which of several open links a row restates depends on their repeats
		isTimely += " AND COUNT(DISTINCT " + strings.Join(sqltext.Of("L", t.Key), ", ") + ") = 1"
	}
	t.steps.Add("TIMELY", sqltext.Select(sqltext.Of("S", subject), "SUBJECTS S", "JOIN LISTED L ON "+sqltext.Match("L", "S", subject),
		"GROUP BY "+strings.Join(sqltext.Of("S", subject), ", "), "HAVING "+isTimely))
	t.steps.Add("LATE", sqltext.Select(sqltext.Quoted(subject), "SUBJECTS T",
		sqltext.Where("NOT "+sqltext.Exists("TIMELY S", sqltext.Match("S", "T", subject)))))

	// A row that closes a link is no change if the link's last row has closed it.
	t.steps.Add("CLOSING", sqltext.Select(sqltext.Quoted(t.Key), "STAGED", sqltext.Where("NOT "+openSQL(quote(t.EndTime)))))
	t.steps.Add("NEEDED", sqltext.UnionAll(sqltext.Select(sqltext.Quoted(t.Pointer()), "LISTED"), latest(t.Name, "CLOSING", t.Key, t.Order)))

	columns, satellite := t.columns(), quote(t.Name)+" T"
	parts := []string{
		t.part(staged, columns, "STAGED"),
		// A link's other rows of the same moment tell whether a remembered delete has been applied.
		t.part(stored, columns, satellite, semiJoin("NEEDED", t.Moment())),
		t.part(stored, columns, satellite, semiJoin("LATE", subject)),
	}
	if t.Repeats != nil {
		parts = append(parts, t.part(remembered, columns, quote(t.Repeats.Name)+" T", semiJoin("LATE", subject)))
	}
	t.steps.Add("TIMELINE", sqltext.UnionAll(parts...))
}

// subjects adds the step SUBJECTS: those that the load is about, each with the position of its earliest row.
func (t *tableSQL) subjects() {
	subject, position := slices.Clip(sqltext.Quoted(t.Subject())), quote(t.Position[0])
	rows := []string{sqltext.Select(append(subject, position), "STAGED")}
	if t.hasLogDeletes() {
		t.logDeletes()
		rows = append(rows, sqltext.Select(append(subject, position), "DELETES"))
		for _, isAbout := range t.deleteMatches()[1:] {
			list := append(sqltext.Of("O", t.Key), "D."+position)
			rows = append(rows, sqltext.Select(list, "DELETES D", "JOIN "+quote(t.Name)+" O ON "+isAbout))
		}
	}
	t.steps.Add("SUBJECTS", sqltext.Select(append(subject, "MIN("+position+") AS DV$FIRST"),
		sqltext.Block(sqltext.UnionAll(rows...)), "GROUP BY "+sqltext.Names(t.Subject())))
}

// listOpen returns the write of a new list for each subject that has none, or that the load writes for.
func (t *tableSQL) listOpen() write {
	subject, key := sqltext.Quoted(t.Subject()), sqltext.Quoted(t.Key)
	backward := sqltext.Descending(sqltext.Quoted(t.SortKeys()))
	staysOpen := "MIN(IFF(" + isOpen + ", 1, 0))" + sqltext.Over(key, backward) + " = 1"
	isLast := "ROW_NUMBER()" + sqltext.Over(subject, slices.Concat(backward, key)) + " = 1"
	isWritten := isNew
	if t.Repeats != nil {
		isWritten += " OR " + comesFrom(staged)
	}
	t.steps.Extend("MARKED",
		sqltext.AnyOf(isChanged, comesFrom(stored))+" AND "+staysOpen+"\n  OR "+isLast+" AS DV$LISTED",
		"MAX(IFF("+isWritten+", 1, 0))"+sqltext.Over(subject, nil)+" = 1 AS DV$WRITTEN")
	previous := "V." + layout.Version
	list := items("M", layout.NamesOf(t.Open.Columns), map[string]string{layout.Version: "IFNULL(" + previous + ", 0) + 1"})
	t.steps.Add("LISTS", sqltext.Select(append(list, "M.DV$WRITTEN OR "+previous+" IS NULL AS DV$DUE"), "MARKED M",
		"LEFT JOIN VERSIONS V ON "+sqltext.Match("V", "M", t.Subject()), sqltext.Where("M.DV$LISTED")))
	return writeTo(t.Open, "LISTS", "DV$DUE")
}
