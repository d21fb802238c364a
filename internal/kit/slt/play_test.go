package slt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/internal/kit/slt"
)

const task = "statement ok\ncreate task k schedule = '1 minute' as select 1; alter task k resume\n\n"

func TestFilesThatMustFail(t *testing.T) {
	for text, want := range map[string]string{
		"statement ok select 1/0":                                 "1: the record is: statement",
		"statement ok":                                            "1: the record is: statement",
		"statement error":                                         "1: the record is: statement",
		"statement count many\nselect 1":                          "1: the record is: statement",
		"statement ok\nselect 1\n----\n2":                         "1: a statement has no rows",
		"query rowsrot\nselect 1\n----\n1":                        "1: the record is: query",
		"query\nselect 1; select 2\n----\n1":                      "1: a query record takes one statement",
		"query\nselect [1]\n----\n[1]":                            "use TO_JSON",
		"connection b\nstatement ok\nselect 1/0":                  "1: connection is a record of one line",
		"clock still\nstatement ok\nselect 1/0":                   "1: clock is a record of one line",
		"connection b\n\nclock still":                             "3: clock still must be the first record",
		"file a.csv\n1,2":                                         "1: the record is: file",
		"file ../a.csv\n----\n1":                                  "not a path inside $DIR",
		"file a.csv\n----\n1\n \nstatement ok\nselect 1/0":        "5: 100051",
		"statement error\nselect 1/0\n\t\nstatement ok\nselect x": "4: 000904",
		"statement error\nselect parse_xml('<a/>')":               "may work on Snowflake",
		"statement error\nselect 1":                               "succeeded, want an error",
		"statement error overflow\nselect 1/0":                    `want an error with "overflow"`,
		"statement count 1\ncreate table t (a int)":               "0 rows affected, want 1",
		"halt":                                  `unknown record "halt"`,
		"include a.sql b":                       "the record is: include",
		"advance soon":                          "not a length of time",
		"fixture t t.csv dates=dmy":             "not an option of a fixture",
		"mount s3://b absent":                   "absent",
		task + "fail k run 0":                   "4: the record is: fail",
		task + "fail k commit 1\n\nadvance 5m":  "4: the fault never struck",
		task + "expect failure k\n\nadvance 5m": "4: a failure with \"\" was expected",
		"statement ok\ncreate table t (a int); create stream s on table t; drop table t\n\nhazards none": "hazard replaced-source",
	} {
		assert.ErrorContains(t, slt.Play(t.Context(), slt.Parse(text), t.TempDir()), want, text)
	}
}

func TestKitRecords(t *testing.T) {
	require.NoError(t, slt.Play(t.Context(), slt.Parse(task+`fail k run 2

advance 3m

statement error does not support
select parse_xml('<a/>')

file in/t.txt
----
a:b
1,5:none

mount s3://b/ $DIR/in

statement ok
create table t (a float, b text); create stage s url = 's3://b/'

fixture t $DIR/in/t.txt delimiter=: decimal=comma null=none

query
select a, b, (select count($1) from @s) from t
----
1.5|NULL|2
`), t.TempDir()))
}

func TestRewriteKeepsLineEnds(t *testing.T) {
	const text = "query\r\nselect 1\r\n----\r\n2\r\n3\r\n\r\nquery\r\nselect 4"
	records := slt.Parse(text)
	got := slt.Rewrite(text, []slt.Edit{{Record: records[0], Rows: []string{"1"}}, {Record: records[1], Rows: []string{"4"}}})
	assert.Equal(t, "query\r\nselect 1\r\n----\r\n1\r\n\r\nquery\r\nselect 4\r\n----\r\n4\r\n", got)
}

func TestSeparatorMayHaveTrailingBlanks(t *testing.T) {
	assert.NoError(t, slt.Play(t.Context(), slt.Parse("query\nselect 1\n---- \t\n1"), t.TempDir()))
	assert.Error(t, slt.Play(t.Context(), slt.Parse("query\nselect 1\n---- \t\n2"), t.TempDir()))
}
