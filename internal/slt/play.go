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
)

// A Failure is the first record of a file that did not hold.
type Failure struct {
	Record
	Err error
}

func (f *Failure) Error() string { return fmt.Sprintf("%d: %v\n%s", f.Line, f.Err, f.SQL) }

func (f *Failure) Unwrap() error { return f.Err }

// Play runs records against a new account, with dir as $DIR. It returns nil or a *Failure.
func Play(ctx context.Context, records []Record, dir string, options ...firn.Option) error {
	if len(records) > 0 && slices.Equal(records[0].Head, []string{"clock", "still"}) {
		records, options = records[1:], append(slices.Clip(options), firn.WithTick(0))
	}
	p := player{account: firn.New(options...), dir: dir, current: "default", conns: map[string]*sql.Conn{}}
	defer p.close()
	for _, r := range records {
		if err := p.play(ctx, r); err != nil {
			return &Failure{r, err}
		}
	}
	return nil
}

type player struct {
	account *firn.Account
	dir     string
	current string
	conns   map[string]*sql.Conn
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
		return fmt.Errorf("unknown record %q", r.Word(0))
	}
	if p.conns[p.current] == nil {
		conn, err := p.account.DB().Conn(ctx)
		if err != nil {
			return err
		}
		p.conns[p.current] = conn
	}
	conn, text := p.conns[p.current], strings.ReplaceAll(r.SQL, "$DIR", filepath.ToSlash(p.dir))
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
	if err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("wrong rows\n-- got\n%s\n-- want\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	return err
}

func (p *player) write(name string, lines []string) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q is not a path inside $DIR", name)
	}
	path := filepath.Join(p.dir, name)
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
