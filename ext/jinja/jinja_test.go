package jinja_test

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	_ "github.com/firnlib/firn/ext/jinja"
	"github.com/firnlib/firn/internal/kit/deploy"
)

func read(text string) ([]deploy.File, error) {
	return deploy.Read(fstest.MapFS{
		"sql/a.sql":            {Data: []byte(text)},
		"sql/modules/table.j2": {Data: []byte("{% macro table(name) %}create table {{ name }} (n int);{% endmacro %}")},
		"outside.j2":           {Data: []byte("select 1")},
	}, "sql", map[string]string{"env": "prd"})
}

func TestRendering(t *testing.T) {
	for template, want := range map[string]string{
		"{% if env == 'prd' %}select 1{% else %}select 2{% endif %}\n":          "select 1\n",
		"{% for t in ['a', 'b'] %}drop table {{ t | upper }};{% endfor %}":      "drop table A;drop table B;",
		"use {{ env_var('env') }}_{{ env_var('TEAM', 'core') }} {# a note #}":   "use prd_core ",
		"select '{{ env_var(\"env\") }}'":                                       "select 'prd'",
		"{% from 'modules/table.j2' import table %}{{ table(env) }}":            "create table prd (n int);",
		"{% raw %}select '{{ kept }}'{% endraw %}, '{{ env }}', &env, '${env}'": "select '{{ kept }}', 'prd', prd, 'prd'",
	} {
		files, err := read(template)
		require.NoError(t, err, template)
		assert.Equal(t, want, files[0].Text)
	}
}

func TestErrorsNameTheFile(t *testing.T) {
	t.Setenv("FROM_THE_SHELL", "x")
	for template, want := range map[string]string{
		"{% if env %}select 1":                "Jinja",
		"{% if env %}{{ absent }}{% endif %}": "absent",
		"{{ env_var('FROM_THE_SHELL') }}":     "FROM_THE_SHELL",
		"{% include '../outside.j2' %}":       "outside.j2",
	} {
		_, err := read(template)
		assert.ErrorContains(t, err, "a.sql", template)
		assert.ErrorContains(t, err, want, template)
	}
}
