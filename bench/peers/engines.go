package main

import (
	"context"
	"crypto/md5"
	"database/sql"
	"database/sql/driver"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/mattn/go-sqlite3"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/storage"
)

var ctx = context.Background()

// orders are rows of the source table, column by column.
type orders struct {
	seq, cents              []int64
	order, customer, status []string
}

// A feed makes orders. In the first load four rows in five are new orders, and each customer has eight.
type feed struct {
	*rand.Rand
	keys, seq int64
	hot       bool // later states are all of 100 orders
}

func newFeed(rows int, hot bool) *feed {
	return &feed{Rand: rand.New(rand.NewPCG(1, 2)), keys: int64(rows) * 4 / 5, hot: hot}
}

func (f *feed) take(n int, key func(i int) int64) (o orders) {
	for i := range n {
		id := key(i)
		f.seq++
		o.seq, o.cents = append(o.seq, f.seq), append(o.cents, f.Int64N(100_000))
		o.order, o.customer = append(o.order, "O"+strconv.FormatInt(id, 10)), append(o.customer, "C"+strconv.FormatInt(id%(f.keys/8), 10))
		o.status = append(o.status, [...]string{"new", "paid", "shipped"}[f.IntN(3)])
	}
	return o
}

func (f *feed) among(keys int64) int64 {
	if f.hot {
		keys = 100
	}
	return f.Int64N(keys)
}

// fill lands the first load, a piece at a time so that the harness holds little memory.
func (f *feed) fill(e engine, rows int) {
	for ; rows > 0; rows -= 1 << 16 {
		e.land(f.take(min(rows, 1<<16), func(int) int64 {
			if f.seq < f.keys {
				return f.seq
			}
			return f.among(f.keys)
		}))
	}
}

// batch returns 100 rows of different orders, a fifth of them new at first.
func (f *feed) batch() orders {
	return f.take(100, func(i int) int64 { return f.among(f.keys*5/4)/100*100 + int64(i) })
}

// An engine is a database with the table orders.
type engine struct {
	name  string
	db    *sql.DB
	land  func(orders) // by the engine's fastest way in from Go
	close func()
	// account is set for firn.
	account *firn.Account
}

func (e engine) exec(statements ...string) {
	for _, text := range statements {
		must(e.db.Exec(text))
	}
}

const ordersTable = "create table orders (seq bigint, order_id varchar, customer_id varchar, status varchar, amount decimal(12,2))"

func firnOn(account *firn.Account) engine {
	return engine{name: "firn", db: account.DB(), account: account, close: func() { check(account.Close()) }, land: func(o orders) {
		table := must(account.Table("orders"))
		rows := storage.Columns{Len: len(o.seq), Vectors: []*storage.Vector{
			must(storage.NewVector(storage.Int, o.seq)), must(storage.NewVector(storage.Text, o.order)), must(storage.NewVector(storage.Text, o.customer)),
			must(storage.NewVector(storage.Text, o.status)), must(storage.ScaledVector(storage.Number(12, 2), o.cents)),
		}}
		check(account.Update(ctx, func(tx *storage.Tx) error { return tx.InsertColumns(table, rows) }))
	}}
}

func newFirn() engine {
	e := firnOn(firn.New())
	e.exec(ordersTable)
	return e
}

func openPeer(driver, dsn string) *sql.DB {
	db := must(sql.Open(driver, dsn))
	db.SetMaxOpenConns(1)
	return db
}

func newDuckDB() engine {
	db := openPeer("duckdb", "")
	must(db.Exec(ordersTable))
	return engine{name: "DuckDB", db: db, close: func() { check(db.Close()) }, land: func(o orders) {
		conn := must(db.Conn(ctx))
		defer conn.Close()
		check(conn.Raw(func(raw any) error {
			appender := must(duckdb.NewAppenderFromConn(raw.(driver.Conn), "", "orders"))
			for i, seq := range o.seq {
				check(appender.AppendRow(seq, o.order[i], o.customer[i], o.status[i], duckdb.Decimal{Width: 12, Scale: 2, Value: big.NewInt(o.cents[i])}))
			}
			return appender.Close()
		}))
	}}
}

func init() {
	sql.Register("sqlite3+md5", &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		return conn.RegisterFunc("md5", func(text string) []byte { sum := md5.Sum([]byte(text)); return sum[:] }, true)
	}})
}

const sqliteDSN = ":memory:?_journal_mode=OFF&_synchronous=OFF"

func newSQLite() engine {
	db := openPeer("sqlite3+md5", sqliteDSN)
	must(db.Exec("pragma temp_store = memory; " + strings.Replace(ordersTable, "seq bigint", "seq integer primary key", 1)))
	insert := must(db.Prepare("insert into orders values (?, ?, ?, ?, ?)"))
	return engine{name: "SQLite", db: db, close: func() { check(db.Close()) }, land: func(o orders) {
		tx := must(db.Begin())
		stmt := tx.Stmt(insert)
		for i, seq := range o.seq {
			must(stmt.Exec(seq, o.order[i], o.customer[i], o.status[i], float64(o.cents[i])/100))
		}
		check(tx.Commit())
	}}
}

// prepared returns a function that runs statements, prepared once, in one transaction.
func (e engine) prepared(statements ...string) func() {
	var stmts []*sql.Stmt
	for _, text := range statements {
		stmts = append(stmts, must(e.db.Prepare(text)))
	}
	return func() {
		tx := must(e.db.Begin())
		for _, stmt := range stmts {
			must(tx.Stmt(stmt).Exec())
		}
		check(tx.Commit())
	}
}

// planned is prepared for DuckDB, whose prepared statements keep a plan made from the statistics of empty tables.
func (e engine) planned(statements ...string) func() {
	script := "begin; " + strings.Join(statements, "; ") + "; commit"
	return func() { e.exec(script) }
}

// cents spells an amount the same on every engine.
const cents = "cast(round(amount * 100) as bigint)"

// A watermark is the peers' stream: the last seq that was loaded.
const (
	watermarkTable = "create table watermark as select 0 as seq"
	unread         = "orders where seq > (select seq from watermark)"
	moveWatermark  = "update watermark set seq = (select max(seq) from orders)"
)
