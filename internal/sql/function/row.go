package function

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
)

// A body computes a function for one row. It may change r.args but not keep it.
type body func(r *row) value.Value

// A row is the arguments of a call for one row, and what a body needs besides.
type row struct {
	name     string
	args     []value.Value
	result   value.Type
	exec     *rel.Exec
	settings *value.Settings
	pattern  *atomic.Pointer[compiledPattern]
	kept     rel.Budget
	err      error // the first
}

func newRow(x *rel.Exec, name string, result value.Type, args int) *row {
	return &row{name: name, args: make([]value.Value, args), result: result, exec: x, settings: x.Settings.OrDefault()}
}

// load reads row i, and reports whether its only NULLs are among the nullable arguments.
func (r *row) load(vectors []*value.Vector, i int, nullable uint64) bool {
	for a, v := range vectors {
		r.args[a] = v.Get(i)
		if r.args[a].IsNull() && nullable>>min(a, 63)&1 == 0 {
			return false
		}
	}
	return true
}

const allNullable = ^uint64(0)

// strict returns the call with a body that a NULL argument bypasses, giving NULL.
func (c *call) strict(t value.Type, b body) *rel.Call { return c.rowwise(t, b, c.nullable) }

// lenient returns the call with a body that sees every row.
func (c *call) lenient(t value.Type, b body) *rel.Call { return c.rowwise(t, b, allNullable) }

func (c *call) rowwise(t value.Type, b body, nullable uint64) *rel.Call {
	name := c.name
	try := c.try
	pattern := new(atomic.Pointer[compiledPattern])
	return &rel.Call{Name: name, Result: t, Args: c.args, Kernel: func(x *rel.Exec, args []*value.Vector, n int) (*value.Vector, error) {
		out := value.NewVector(t, n)
		r := newRow(x, name, t, len(args))
		r.pattern = pattern
		for i := range n {
			v := null
			if r.load(args, i, nullable) {
				v = b(r)
			}
			if try && r.err != nil && errors.Is(r.err, fault.ErrValue) {
				v, r.err = null, nil
			}
			if r.err == nil && (len(v.Text()) > 1<<10 || i%256 == 255) {
				r.err = checkGrowth(x, name, out, len(v.Text()))
			}
			if r.err != nil {
				return nil, r.err
			}
			out.Append(v)
		}
		return out, nil
	}}
}

// fail records err if it is the first, and returns NULL.
func (r *row) fail(err error) value.Value {
	if r.err == nil {
		r.err = err
	}
	return null
}

func (r *row) check(v value.Value, err error) value.Value {
	if err != nil {
		return r.fail(err)
	}
	return v
}

// invalid fails because of argument i.
func (r *row) invalid(i int, why string) value.Value {
	return r.fail(fault.InvalidArgument.Errorf("Invalid parameter value: %.256s. Reason: in %s, %s", r.args[i], r.name, why))
}

// maxInt is where integer arguments are cut off, so that the sum of two cannot overflow.
const maxInt = 1<<62 - 1

func clampInt(v value.Value) int {
	if !v.IsNarrow() {
		return v.Sign() * maxInt
	}
	return int(min(max(v.Int(), -maxInt), maxInt))
}

func integer[N int | int32 | int64 | byte](n N) value.Value { return value.NewInt(int64(n)) }

func (r *row) has(i int) bool       { return i < len(r.args) && !r.args[i].IsNull() }
func (r *row) int(i int) int        { return clampInt(r.args[i]) }
func (r *row) float(i int) float64  { return r.args[i].Float() }
func (r *row) text(i int) string    { return r.args[i].Text() }
func (r *row) time(i int) time.Time { return r.args[i].Time(r.settings.Zone()) }

// exactInt is int for an argument that shows in the result, and so must not be cut off.
func (r *row) exactInt(i int) int {
	n := r.int(i)
	if max(n, -n) == maxInt {
		r.fail(fault.Unsupported("an argument of %s beyond 62 bits", r.name))
	}
	return n
}

func (r *row) intOr(i, absent int) int {
	if r.has(i) {
		return r.int(i)
	}
	return absent
}

func (r *row) textOr(i int, absent string) string {
	if r.has(i) {
		return r.text(i)
	}
	return absent
}

func (r *row) boolOr(i int, absent bool) bool {
	if r.has(i) {
		return r.args[i].Bool()
	}
	return absent
}

// string returns s as the call's result, which is VARCHAR or BINARY.
func (r *row) string(s string) value.Value {
	if r.result.Kind == value.Binary {
		return value.NewBinary(s)
	}
	return value.NewText(s)
}
