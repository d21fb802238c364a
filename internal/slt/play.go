package slt

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/fault"
	"github.com/firnlib/firn/internal/grid"
	"github.com/firnlib/firn/internal/probe"
)

// A Failure is the first record of a file that did not hold.
type Failure struct {
	Record
	Err error
}

func (f *Failure) Error() string { return fmt.Sprintf("%d: %v\n%s", f.Line, f.Err, f.SQL) }

func (f *Failure) Unwrap() error { return f.Err }

// A Player plays case files. The zero Player needs only a Dir.
type Player struct {
	Dir     string // $DIR, where file records write
	Base    string // the folder that the paths of include, fixture and mount are relative to
	Vars    map[string]string
	Options []firn.Option
	// Prepare, if set, is called with each new account.
	Prepare func(*firn.Account) error
	// Updated, if set, is told the rows of each query that gives other rows than it wants, in place of failing.
	Updated func(r Record, rows []string)
	// Watch has the account watched from the start, as it is in any file that has a record of the test kit.
	Watch bool
}

// Play runs records against a new account, with dir as $DIR. It returns nil or a *Failure.
func Play(ctx context.Context, records []Record, dir string, options ...firn.Option) error {
	return Player{Dir: dir, Options: options}.Play(ctx, records)
}

// Play runs records against a new account. It returns nil, a *Failure or the error of Prepare.
func (config Player) Play(ctx context.Context, records []Record) error {
	options := config.Options
	if len(records) > 0 && slices.Equal(records[0].Head, []string{"clock", "still"}) {
		records, options = records[1:], append(slices.Clip(options), firn.WithTick(0))
	}
	p := player{Player: config, account: firn.New(options...), current: "default", conns: map[string]*sql.Conn{}}
	defer p.close()
	p.strict = slices.ContainsFunc(records, func(r Record) bool { return directives[r.Word(0)] != nil })
	if p.strict || p.Watch {
		p.probe = probe.Attach(p.account, probe.Options{})
	}
	if p.Prepare != nil {
		if err := p.Prepare(p.account); err != nil {
			return err
		}
	}
	for _, r := range records {
		if err := cmp.Or(p.play(ctx, r), p.failures()); err != nil {
			return &Failure{r, err}
		}
	}
	if err := p.unmet(); err != nil {
		return &Failure{records[len(records)-1], err}
	}
	return nil
}

type player struct {
	Player
	kit
	account *firn.Account
	current string
	conns   map[string]*sql.Conn
}

func (p *player) conn(ctx context.Context) (*sql.Conn, error) {
	if p.conns[p.current] == nil {
		conn, err := p.account.DB().Conn(ctx)
		if err != nil {
			return nil, err
		}
		p.conns[p.current] = conn
	}
	return p.conns[p.current], nil
}

func (p *player) close() {
	for _, c := range p.conns {
		c.Close()
	}
	p.account.Close()
}

func (p *player) play(ctx context.Context, r Record) (err error) {
	switch r.Word(0) {
	case "connection":
		p.current = r.Word(1)
		return nil
	case "file":
		return p.write(r.Word(1), r.Want)
	case "statement", "query":
	default:
		if do := directives[r.Word(0)]; do != nil && r.SQL == "" && r.Rule == 0 {
			return do(ctx, p, r.Head[1:])
		} else if do != nil {
			return fmt.Errorf("%s is a record of one line, so a blank line must follow it", r.Word(0))
		}
		return fmt.Errorf("unknown record %q", r.Word(0))
	}
	conn, err := p.conn(ctx)
	if err != nil {
		return err
	}
	text := strings.ReplaceAll(r.SQL, "$DIR", filepath.ToSlash(p.Dir))
	if r.Word(0) == "statement" {
		result, err := conn.ExecContext(ctx, text)
		return checkStatement(r, result, err)
	}
	got, err := fetch(ctx, conn, text)
	want := slices.Clone(r.Want)
	if r.Word(1) == "rowsort" {
		slices.Sort(got)
		slices.Sort(want)
	}
	diff := grid.Diff(got, want, true)
	switch {
	case err != nil || diff == "":
		return err
	case p.Updated != nil && !slices.ContainsFunc(got, func(row string) bool { return row == "" || strings.ContainsAny(row, "\r\n") }):
		p.Updated(r, got)
		return nil
	case p.probe != nil:
		diff = strings.TrimSpace(diff + "\n" + p.probe.Diagnose())
	}
	return errors.New("wrong rows: " + diff)
}

func (p *player) write(name string, lines []string) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q is not a path inside $DIR", name)
	}
	path := filepath.Join(p.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o644)
}

func checkStatement(r Record, result sql.Result, err error) error {
	switch r.Word(1) {
	case "ok":
		return err
	case "count":
		if err != nil {
			return err
		}
		if n, _ := result.RowsAffected(); strconv.FormatInt(n, 10) != r.Word(2) {
			return fmt.Errorf("%d rows affected, want %s", n, r.Word(2))
		}
		return nil
	case "error":
		words := strings.Join(r.Head[2:], " ")
		if err == nil {
			return errors.New("succeeded, want an error")
		}
		// Neither a bug nor a timeout is the refusal that a case is about.
		if errors.Is(err, fault.ErrInternal) || errors.Is(err, context.DeadlineExceeded) || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(words)) {
			return fmt.Errorf("want an error with %q, got: %w", words, err)
		}
		return nil
	}
	return fmt.Errorf("a statement is ok, count N or error [WORDS], not %q", r.Word(1))
}

func fetch(ctx context.Context, conn *sql.Conn, text string) (lines []string, err error) {
	rows, err := conn.QueryContext(ctx, text)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	cells, targets := make([]string, len(types)), make([]any, len(types))
	for i, t := range types {
		targets[i] = cell{&cells[i], t.DatabaseTypeName()}
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return lines, rows.Err()
}

// A cell scans a value into the text that a case file has for it.
type cell struct {
	text *string
	kind string
}

var timeLayouts = map[string]string{"DATE": time.DateOnly, "TIME": "15:04:05.000"}

func (c cell) Scan(x any) error {
	switch x := x.(type) {
	case nil:
		*c.text = "NULL"
	case bool:
		*c.text = strings.ToUpper(fmt.Sprint(x))
	case []byte:
		*c.text = fmt.Sprintf("%X", x)
	case time.Time:
		*c.text = x.UTC().Format(cmp.Or(timeLayouts[c.kind], "2006-01-02 15:04:05.000"))
	default:
		*c.text = cmp.Or(fmt.Sprint(x), "(empty)")
	}
	return nil
}
