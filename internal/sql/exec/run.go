package exec

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/plan"
)

// Run runs statements in turn until one fails, and returns the result of each
// that succeeded. Each statement takes its positional arguments off the front of args.
func (s *Session) Run(ctx context.Context, statements []ast.Statement, args []driver.NamedValue) (results []*Result, err error) {
	frames, err := framesOf(statements, args)
	if err != nil {
		return nil, err
	}
	for i := range statements {
		answer, err := s.Execute(ctx, &statements[i], frames[i])
		if err != nil {
			return results, err
		}
		results = append(results, answer)
	}
	return results, nil
}

// framesOf shares args out among statements.
func framesOf(statements []ast.Statement, args []driver.NamedValue) ([]plan.Frame, error) {
	var positional []rel.Expr
	named := map[string]rel.Expr{}
	for _, arg := range args {
		e, err := bindValue(arg.Value)
		if err != nil {
			return nil, fault.In(err, fmt.Sprint("argument ", arg.Ordinal), "", 0)
		}
		if arg.Name != "" {
			named[strings.ToUpper(arg.Name)] = e
		} else {
			positional = append(positional, e)
		}
	}
	wanted := 0
	for _, stmt := range statements {
		wanted += stmt.Binds
	}
	if wanted < len(positional) {
		return nil, fault.Compilation("%d arguments were given for %d placeholders", len(positional), wanted)
	}
	if len(statements) == 0 {
		return nil, fault.EmptyStatement.Errorf("Empty SQL statement.")
	}
	frames := make([]plan.Frame, len(statements))
	for i := range statements {
		own := positional[:min(statements[i].Binds, len(positional))]
		positional = positional[len(own):]
		frames[i].Binds = func(b *ast.Bind) (rel.Expr, error) {
			if e, ok := named[cmp.Or(b.Name, strconv.Itoa(b.Index))]; ok {
				return e, nil
			}
			if b.Index < 1 || b.Index > len(own) {
				return nil, plan.UnsetBind(b)
			}
			return own[b.Index-1], nil
		}
	}
	return frames, nil
}

// bindValue types an argument as gosnowflake does: a time is a TIMESTAMP_NTZ in UTC.
func bindValue(x driver.Value) (rel.Expr, error) {
	if t, ok := x.(time.Time); ok {
		return rel.Literal(value.NewTimestamp(value.TimestampNTZ, t.UTC())), nil
	}
	v, err := value.OfGo(x)
	return rel.Literal(v), err
}
