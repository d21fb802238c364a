package vault_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
	"github.com/firnlib/firn/vault"
)

// The two ways to deploy a model.
const (
	native = "native"
	asSQL  = "sql"
)

// A rig is an account with a vault.
type rig struct {
	t    testing.TB
	mode string
	*firn.Account
	*vault.Vault
}

func newRig(t testing.TB, mode string, options ...firn.Option) *rig {
	r := &rig{t: t, mode: mode, Account: firn.New(options...)}
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	return r
}

// inBothModes runs test on a vault with native loaders, and on one that runs the generated SQL.
func inBothModes(t *testing.T, m vault.Model, test func(*testing.T, *rig)) {
	for _, mode := range []string{native, asSQL} {
		t.Run(mode, func(t *testing.T) {
			r := newRig(t, mode)
			require.NoError(t, r.deploy(m))
			test(t, r)
		})
	}
}

func parse(t testing.TB, text string) vault.Model {
	t.Helper()
	m, err := vault.ParseYAML([]byte(text))
	require.NoError(t, err)
	return m
}

func (r *rig) deploy(m vault.Model) (err error) {
	var v *vault.Vault
	if r.mode == native {
		v, err = vault.Deploy(r.t.Context(), r.Account, m)
	} else {
		v, err = vault.DeploySQL(r.t.Context(), r.DB(), m)
	}
	if err == nil {
		r.Vault = v
	}
	return err
}

func (r *rig) exec(statements ...string) {
	r.t.Helper()
	for _, text := range statements {
		_, err := r.DB().ExecContext(r.t.Context(), text)
		require.NoError(r.t, err, text)
	}
}

func (r *rig) land(table string, rows ...storage.Row) {
	r.t.Helper()
	handle, err := r.Table(table)
	require.NoError(r.t, err)
	require.NoError(r.t, r.Update(r.t.Context(), func(tx *storage.Tx) error { return tx.Insert(handle, rows...) }))
}

// failures lets the tasks run, and returns the errors of those that have failed.
func (r *rig) failures() (errs []error) {
	r.t.Helper()
	require.NoError(r.t, r.Advance(r.t.Context(), 2*time.Minute))
	records, err := r.History(task.Filter{ErrorOnly: true})
	require.NoError(r.t, err)
	for _, record := range records {
		errs = append(errs, fmt.Errorf("%s: %w", record.Definition.Name, record.Err))
	}
	return errs
}

func (r *rig) settle() {
	r.t.Helper()
	for _, err := range r.failures() {
		require.NoError(r.t, err)
	}
}

func (r *rig) load(table string, rows ...storage.Row) {
	r.t.Helper()
	r.land(table, rows...)
	r.settle()
}

// rows returns the sorted rows of a query, with a blank between values.
func (r *rig) rows(query string) []string {
	r.t.Helper()
	rows, err := r.DB().QueryContext(r.t.Context(), query)
	require.NoError(r.t, err, query)
	defer rows.Close()
	names, err := rows.Columns()
	require.NoError(r.t, err)
	lines := []string{}
	for rows.Next() {
		values, cells := make([]any, len(names)), make([]string, len(names))
		for i := range values {
			values[i] = &values[i]
		}
		require.NoError(r.t, rows.Scan(values...))
		for i, v := range values {
			cells[i] = cell(v)
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	require.NoError(r.t, rows.Err())
	slices.Sort(lines)
	return lines
}

// day returns the time that cell shows as @n.
func day(n int) time.Time { return time.Date(2020, 1, n, 0, 0, 0, 0, time.UTC) }

func cell(v any) string {
	switch v := v.(type) {
	case nil:
		return "NULL"
	case []byte:
		return fmt.Sprintf("%X", v)
	case time.Time:
		switch {
		case v.Equal(day(v.Day())):
			return fmt.Sprint("@", v.Day())
		case v.Equal(time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)):
			return "open"
		}
		return v.Format("2006-01-02 15:04:05.999999999")
	}
	return fmt.Sprint(v)
}

func (r *rig) expect(query string, want ...string) {
	r.t.Helper()
	want = append([]string{}, want...)
	slices.Sort(want)
	require.Equal(r.t, want, r.rows(query), query)
}
