package firntest_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/firntest"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
	"github.com/firnlib/firn/task"
	"github.com/firnlib/firn/vault"
)

// A doomed test is one that is meant to fail. It looks like a testing.T to the kit.
type doomed struct {
	ctx      context.Context
	log      strings.Builder
	failed   bool
	cleanups []func()
}

func (*doomed) Helper()                    {}
func (*doomed) Name() string               { return "TestDoomed/a case" }
func (d *doomed) Failed() bool             { return d.failed }
func (d *doomed) Cleanup(fn func())        { d.cleanups = append(d.cleanups, fn) }
func (d *doomed) Context() context.Context { return d.ctx }

func (d *doomed) Logf(format string, args ...any) { fmt.Fprintf(&d.log, format+"\n", args...) }

func (d *doomed) Errorf(format string, args ...any) {
	d.failed = true
	d.Logf(format, args...)
}

func (d *doomed) Fatalf(format string, args ...any) {
	d.Errorf(format, args...)
	runtime.Goexit()
}

// fails runs a test to its end, and returns its log and the reports that it left.
func fails(t *testing.T, test func(*firntest.Account)) (log string, reports []string) {
	folder := t.TempDir()
	t.Setenv("FIRN_REPORTS", folder)
	ctx, cancel := context.WithCancel(t.Context())
	d := &doomed{ctx: ctx}
	done := make(chan struct{})
	go func() {
		defer close(done)
		test(firntest.New(d))
	}()
	<-done
	cancel()
	for _, cleanup := range d.cleanups {
		cleanup()
	}
	paths, err := filepath.Glob(filepath.Join(folder, "TestDoomed-a-case-*.html"))
	require.NoError(t, err)
	for _, path := range paths {
		page, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Contains(t, d.log.String(), path)
		reports = append(reports, string(page))
	}
	return d.log.String(), reports
}

const hourlyCopy = `create table src (n int); create table dst (n int); create stream s on table src;
	create task k schedule = '1 hour' when system$stream_has_data('s') as insert into dst select n from s where metadata$action = 'INSERT';
	alter task k resume`

func TestAlwaysIsCheckedWhenTheTestEnds(t *testing.T) {
	log, reports := fails(t, func(a *firntest.Account) {
		a.Exec(hourlyCopy)
		a.Always("dst", "src")
		a.Exec("insert into src values (1)")
		a.Advance(time.Minute) // the task is not due, so the pipeline is not idle
		a.Rows("dst").IsEmpty()
		a.Advance(time.Hour)
		a.Exec("delete from src")
	})
	assert.Contains(t, log, "they first differ after batch 2: delete from src\nand after task TEST.PUBLIC.K, run at 2024-01-01 02:00:00")
	require.Len(t, reports, 1)
	assert.Contains(t, reports[0], "they first differ after batch 2")
}

func TestAlwaysLeavesTheAccountAsItIs(t *testing.T) {
	log, reports := fails(t, func(a *firntest.Account) {
		a.Exec(hourlyCopy)
		before := a.Now()
		a.Always("dst", "src")
		a.RunUntilIdle()
		assert.Equal(t, before, a.Now())
		a.Exec("insert into src values (1)")
	})
	assert.Empty(t, log)
	assert.Empty(t, reports)
}

func TestAlwaysRefusesABadQuery(t *testing.T) {
	for query, want := range map[string]string{"select n, n from src": "has 1 column, and select n, n from src has 2", "nowhere": "NOWHERE"} {
		log, _ := fails(t, func(a *firntest.Account) {
			a.Exec(hourlyCopy)
			a.Always("dst", query)
		})
		assert.Contains(t, log, want)
	}
}

func TestAFailedTrialLeavesItsOwnReport(t *testing.T) {
	_, reports := fails(t, func(a *firntest.Account) {
		a.Exec(hourlyCopy)
		a.Always("dst", "select distinct n from src")
		a.Explore(firntest.Exploration{Vary: firntest.Twice}, func(x *firntest.Trial) { x.Feed("src", storage.Row{4711}) })
	})
	require.Len(t, reports, 2) // the trial's and the test's
	assert.Contains(t, reports[0], "4711")
	assert.Contains(t, reports[1], "4711")
}

func TestLateAndRepeatedItemsAreAllDelivered(t *testing.T) {
	items := []int{1, 2, 3, 4, 5}
	orders := map[string]bool{}
	for _, vary := range []firntest.Variation{firntest.Late, firntest.Twice} {
		firntest.New(t).Explore(firntest.Exploration{Vary: vary}, func(x *firntest.Trial) {
			var delivered []int
			for _, batch := range firntest.Split(x, items) {
				delivered = append(delivered, batch...)
			}
			assert.Subset(t, delivered, items)
			assert.True(t, vary == firntest.Twice || len(delivered) == len(items))
			orders[fmt.Sprint(delivered)] = true
		})
	}
	assert.Greater(t, len(orders), 30)
}

func TestGraphAndReportFromGo(t *testing.T) {
	a := firntest.New(t)
	a.Exec(hourlyCopy)
	assert.Contains(t, a.Mermaid(), "flowchart")
	assert.Contains(t, a.DOT(), "digraph")
	var page strings.Builder
	a.WriteReport(&page)
	assert.Contains(t, page.String(), "DST")
}

func TestTypedChanges(t *testing.T) {
	a := firntest.New(t)
	customers := firntest.NewTable[Customer](a, "customers")
	customers.Insert(Customer{1, "basic"}, Customer{2, "basic"})
	a.Exec("create stream s on table customers")
	assert.Equal(t, 1, customers.Update(storage.Equal("ID", 1), func(c *Customer) { c.Tier = "gold" }))
	assert.Equal(t, 1, customers.Delete(storage.Equal("id", 2)))
	customers.Insert(Customer{3, "new"})
	assert.ElementsMatch(t, stream.ChangesOf[Customer]{
		{Before: &Customer{1, "basic"}, After: &Customer{1, "gold"}},
		{Before: &Customer{2, "basic"}},
		{After: &Customer{3, "new"}},
	}, firntest.ChangesOf[Customer](a, "s"))
}

func TestAMistakeInATypedBodyFailsTheTest(t *testing.T) {
	for want, body := range map[string]func(firntest.Table[Customer]){
		"NOWHERE":         func(c firntest.Table[Customer]) { c.Delete(storage.Equal("nowhere", 1)) },
		"honest_test.go:": func(c firntest.Table[Customer]) { _ = c.Rows()[7] },
	} {
		log, _ := fails(t, func(a *firntest.Account) {
			customers := firntest.NewTable[Customer](a, "customers")
			customers.OnChange("track", func(tx *storage.Tx, _ stream.ChangesOf[Customer]) { body(customers.In(tx)) })
			customers.Insert(Customer{1, "basic"})
			a.RunUntilIdle()
		})
		assert.Contains(t, strings.ToUpper(log), strings.ToUpper(want))
	}
}

func rulesOf(a *firntest.Account) (rules []string) {
	for _, h := range a.Hazards() {
		rules = append(rules, h.Rule)
	}
	return rules
}

func TestABodyThatPeeksIsAHazard(t *testing.T) {
	for want, read := range map[int]func(stream.Of[Customer], *storage.Tx) (stream.ChangesOf[Customer], error){
		5: stream.Of[Customer].Peek,
		1: stream.Of[Customer].Consume,
	} {
		a := firntest.New(t)
		source := firntest.NewTable[Customer](a, "src")
		target := firntest.NewTable[Customer](a, "dst")
		a.Exec("create stream s on table src")
		s, err := a.Stream("s")
		require.NoError(t, err)
		_, err = a.CreateTask("k", task.Spec{Run: task.InTx(func(tx *storage.Tx) error {
			changes, err := read(stream.Of[Customer](s), tx)
			target.In(tx).Insert(changes.After()...)
			return err
		})})
		require.NoError(t, err)
		source.Insert(Customer{1, "basic"})
		for range 5 {
			a.RunTask("k")
		}
		assert.Len(t, target.Rows(), want)
		assert.Equal(t, map[int][]string{5: {"never-consumed"}}[want], rulesOf(a))
	}
}

func TestAVaultRaisesNoHazard(t *testing.T) {
	model, err := vault.ParseYAML([]byte(`name: shop
sources:
  - {name: crm, columns: {id: VARCHAR, tier: VARCHAR}}
  - {name: web, columns: {id: VARCHAR, city: VARCHAR}}
  - {name: erp, delivery: in_place, columns: {id: VARCHAR, terms: VARCHAR}}
hubs: {name: customer, key: id, from: [crm, web, erp]}
satellites:
  - {name: tier, parent: customer, payload: tier, from: crm}
  - {name: city, parent: customer, payload: city, from: web}
  - {name: terms, parent: customer, payload: terms, from: erp}
  - {name: status, parent: customer, kind: status, from: crm}`))
	require.NoError(t, err)
	for _, deploy := range []func(*firn.Account) (*vault.Vault, error){
		func(a *firn.Account) (*vault.Vault, error) { return vault.Deploy(t.Context(), a, model) },
		func(a *firn.Account) (*vault.Vault, error) { return vault.DeploySQL(t.Context(), a.DB(), model) },
	} {
		a := firntest.New(t)
		deployed, err := deploy(a.Account)
		require.NoError(t, err)
		for _, source := range []string{"crm", "web", "erp"} {
			a.Exec("insert into " + source + " values ('c1', 'a'), ('c2', 'b')")
		}
		a.RunUntilIdle()
		a.Exec("delete from crm where id = 'c2'; update erp set terms = 'c'")
		a.RunUntilIdle()
		a.NoHazards()
		require.NoError(t, deployed.Erase(t.Context(), a.DB(), vault.Erasure{Hub: "customer", Key: []string{"c1"}}))
		a.RunUntilIdle()
		a.NoHazards()
	}
}
