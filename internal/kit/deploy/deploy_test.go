package deploy_test

import (
	"regexp"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/kit/deploy"
)

func TestAssumed(t *testing.T) {
	created := regexp.MustCompile(`CREATE \w+ IF NOT EXISTS ([^;]+)`)
	for script, want := range map[string][]string{
		"create table d.s.t (a int)":                                   {"D", "D.S"},
		"create table s.t (a int); create schema d.s":                  {"S", "D"},
		"use database d; use schema s; use schema information_schema":  {"D", "D.S"},
		"create schema d.s; create table r.t (a int)":                  {"D", "D.R"},
		"create database d; create schema s; create table s.t (a int)": nil,
		"use role sysadmin; use role accountadmin; create role r":      nil,
		"use d; use e.s": {"D", "E", "E.S"},
		"grant imported privileges on database snowflake to role public": {"SNOWFLAKE"},
		"create task k warehouse = w as select 1":                        {"W"},
		"grant role a to role b":                                         {"B", "A"},
		"grant select on future tables in schema d.s to role public":     {"D", "D.S"},
		`use role "a b"; use database d; create table t (a int)`:         {`"a b"`, "D"},
	} {
		assumed := deploy.Assumed([]deploy.File{{Text: script}})
		var got []string
		for _, m := range created.FindAllStringSubmatch(assumed.Text, -1) {
			got = append(got, m[1])
		}
		assert.Equal(t, want, got, script)
		account := firn.New()
		_, err := account.Exec(t.Context(), assumed.Text+";"+script)
		assert.NoError(t, err, script)
		require.NoError(t, account.Close())
	}
}

func TestFill(t *testing.T) {
	vars := map[string]string{"env": "dev", "ctx.env.db": "raw"}
	for text, want := range map[string]string{
		"{{ENV}} <%env%> &{env} &env":      "dev dev dev dev",
		"'<% ctx.env.db %>' &{ctx.env.db}": "'raw' raw",
		"'R&D' '{%' -- {{ other }}":        "'R&D' '{%' -- {{ other }}",
	} {
		f, err := deploy.Fill(deploy.File{Text: text}, vars)
		require.NoError(t, err)
		assert.Equal(t, want, f.Text)
	}
	_, err := deploy.Fill(deploy.File{Name: "a", Text: "select '<% ctx.env.other %>'"}, vars)
	assert.EqualError(t, err, "a:1:9: the variable ctx.env.other has no value")
}

func TestFoldersThatAreRefused(t *testing.T) {
	for want, folder := range map[string]fstest.MapFS{
		"holds no .sql file":           {".git/a.sql": {}, "U1__undo.sql": {}},
		"have the same version":        {"V1.2__a.sql": {}, "b/V01_2__b.sql": {}},
		"a.sql: the file is in UTF-16": {"a.sql": {Data: []byte("\xff\xfes\x00")}},
	} {
		_, err := deploy.Read(folder, ".", nil)
		assert.ErrorContains(t, err, want)
	}
}
