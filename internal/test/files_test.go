package test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/pipe/fixture"
)

const landing = `create table t (n int); create stage s url = 's3://b/in/'; create pipe p auto_ingest = true as copy into t from @s`

// printed runs SQL and prints the rows of its last statement.
func printed(t testing.TB, a *firn.Account, text string) string {
	t.Helper()
	result, err := a.Query(t.Context(), text)
	require.NoError(t, err)
	return fmt.Sprint(result.Rows)
}

func TestForksHaveTheirOwnFilesAndQueues(t *testing.T) {
	a := firn.New()
	printed(t, a, landing)
	require.NoError(t, a.PutFile("s3://b/in/1", []byte("1")))
	fork := a.Fork()
	require.NoError(t, fork.PutFile("s3://b/in/2", []byte("2")))
	require.Equal(t, "[[1] [2]]", printed(t, fork, "call system$wait(60); select n from t"))
	require.Equal(t, "[]", printed(t, a, "select n from t"))
	require.Equal(t, "[[1]]", printed(t, a, "call system$wait(60); select n from t"))
}

func TestLateAndRepeatedNotifications(t *testing.T) {
	a := firn.New()
	printed(t, a, landing)
	require.NoError(t, a.Files().PutLate("s3://b/in/1", []byte("1"), time.Hour))
	require.NoError(t, a.PutFile("s3://b/in/2", []byte("2")))
	require.NoError(t, a.Files().Notify("s3://b/in/2"))
	require.Equal(t, "[[2]]", printed(t, a, "call system$wait(60); select n from t"))
	require.Equal(t, "[[2] [1]]", printed(t, a, "call system$wait(1, 'HOURS'); select n from t"))
}

func TestMountsAreReadAndNeverWritten(t *testing.T) {
	var last pipe.Progress
	a := firn.New(firn.WithoutLocalFiles(), firn.WithFiles(pipe.WithProgress(func(p pipe.Progress) { last = p })))
	printed(t, a, landing)
	_, err := a.Exec(t.Context(), "copy into t from @s files = ('a')")
	require.ErrorContains(t, err, "Mount")
	bucket := fstest.MapFS{"in/a": {Data: []byte("1\n")}, "out/b": {Data: []byte("2\n")}}
	require.NoError(t, a.Mount("s3://b", bucket))
	require.Equal(t, "[[1]]", printed(t, a, "copy into t from @s purge = true; select n from t"))
	require.Equal(t, pipe.Progress{File: "s3://b/in/a", Read: 2, Size: 2, Rows: 1}, last)
	require.Equal(t, "[]", printed(t, a, "list @s"))
	require.Len(t, bucket, 2)

	dir := t.TempDir()
	for _, text := range []string{"put file://%s/* @~", "get @~ file://%s", "list 'file://%s/'", "copy into 'file://%s/' from t"} {
		_, err := a.Exec(t.Context(), fmt.Sprintf(text, dir))
		require.ErrorContains(t, err, "turned off", text)
	}
}

func TestNoPathLeavesItsStage(t *testing.T) {
	a, dir := firn.New(), t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "stage"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "beside"), []byte("1"), 0o644))
	require.NoError(t, os.Symlink(dir, filepath.Join(dir, "stage", "up")))
	printed(t, a, "create stage s url = 'file://"+dir+"/stage/'")
	for _, path := range []string{"../", "up/"} {
		require.Equal(t, "[]", printed(t, a, "select $1 from '@s/"+path+"'"))
		_, err := a.Exec(t.Context(), "copy into '@s/"+path+"' from (select 1)")
		require.Error(t, err)
	}
}

func TestCSVSpectrum(t *testing.T) {
	paths, _ := filepath.Glob(root + "/../shared/outside/csv-spectrum/csvs/*.csv")
	if len(paths) == 0 {
		t.Skip("csv-spectrum is not in ../shared/outside")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			want, err := os.ReadFile(strings.NewReplacer("csvs", "json", ".csv", ".json").Replace(path))
			require.NoError(t, err)
			header, _, _ := strings.Cut(string(data), "\n")
			a := firn.New()
			printed(t, a, `create table strict ("`+strings.ReplaceAll(strings.TrimSpace(header), ",", `" text, "`)+`" text); create table lenient like strict`)
			require.NoError(t, a.PutFile("s3://b/a.csv", data))
			printed(t, a, `copy into strict from 's3://b/' file_format = (skip_header = 1 field_optionally_enclosed_by = '"')`)
			_, err = a.LoadFixture(t.Context(), "lenient", path, data, fixture.Options{})
			require.NoError(t, err)
			for _, table := range []string{"strict", "lenient"} {
				got, err := a.Query(t.Context(), "select array_agg(object_construct(*)) from "+table)
				require.NoError(t, err)
				require.JSONEq(t, string(want), string(got.Rows[0][0].(json.RawMessage)), table)
			}
		})
	}
}

func TestLoadingPageRuns(t *testing.T) {
	page, err := os.ReadFile(root + "/docs/loading.md")
	require.NoError(t, err)
	a := firn.New()
	require.NoError(t, a.PutFile("s3://lake/orders/a.csv", []byte("id,status\n1,new\n2,paid\n")))
	for _, block := range regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllSubmatch(page, -1) {
		printed(t, a, string(block[1]))
	}
	require.Equal(t, "[[2 2]]", printed(t, a, "select (select count(*) from orders), count(*) from order_files"))
}

func BenchmarkCopyMillionRows(b *testing.B) {
	var data []byte
	for i := range 1_000_000 {
		data = fmt.Appendf(data, "%d,O-%07d,C-%06d,%s,%d.%02d\n", i, i%800_000, i*7%100_000, []string{"new", "paid", "shipped"}[i%3], i%1000, i%100)
	}
	dir := b.TempDir()
	require.NoError(b, os.WriteFile(filepath.Join(dir, "a.csv"), data, 0o644))
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		printed(b, firn.New(), "create table t (seq int, o text, c text, status text, amount number(10,2)); copy into t from 'file://"+dir+"/'")
	}
}

func BenchmarkIdlePipeYear(b *testing.B) {
	for b.Loop() {
		printed(b, firn.New(), landing+"; call system$wait(365, 'DAYS')")
	}
}
