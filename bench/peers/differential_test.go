package main

import (
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/storage"
)

var seeds = flag.Uint64("seeds", 30, "how many seeds the differential test runs")

func sortedRows(t *testing.T, db *sql.DB, query string) (lines []string) {
	rows, err := db.Query(query)
	require.NoError(t, err, query)
	defer rows.Close()
	for rows.Next() {
		var a, b, c, s sql.NullString
		require.NoError(t, rows.Scan(&a, &b, &c, &s))
		lines = append(lines, fmt.Sprint(a, b, c, s))
	}
	require.NoError(t, rows.Err(), query)
	slices.Sort(lines)
	return lines
}

func TestSameAnswersAsSQLite(t *testing.T) {
	queries, answered := 0, 0
	for seed := range *seeds {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 7))}
		acct := firn.New(firn.WithStore(storage.WithBlockRows([]int{3, 16, 8192}[seed%3])))
		peer, err := sql.Open("sqlite", ":memory:")
		require.NoError(t, err)
		peer.SetMaxOpenConns(1)
		write := func(statement string) {
			var affected [2]int64
			for i, db := range []*sql.DB{peer, acct.DB()} {
				result, err := db.Exec(statement)
				require.NoError(t, err, statement)
				affected[i], _ = result.RowsAffected()
			}
			if statement[0] != 'c' { // SQLite repeats the last count after DDL
				require.Equal(t, affected[0], affected[1], "seed %d: %s", seed, statement)
			}
		}
		// The sizes differ so that joins go by index in both directions, as well as by hash table.
		for i, table := range tableNames {
			write("create table " + table + " (a int, b int, c int, s varchar)")
			for range []int{4, 20, 90}[i] {
				write("insert into " + table + " values " + g.row())
			}
		}
		for range 100 {
			query := g.query(1)
			if g.IntN(5) == 0 {
				table := g.one(tableNames...)
				write(g.write(table))
				query = "select * from " + table
			}
			want := sortedRows(t, peer, query)
			require.Equal(t, want, sortedRows(t, acct.DB(), query), "seed %d: %s", seed, query)
			queries, answered = queries+1, answered+min(len(want), 1)
		}
		require.NoError(t, peer.Close())
		require.NoError(t, acct.Close())
	}
	t.Logf("%d queries, of which %d returned rows", queries, answered)
	require.Greater(t, answered, queries*2/3)
}
