package javascript

import (
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/internal/sql/result"
	"github.com/firnlib/firn/storage"
)

// snowflake returns the object of that name. Logs and traces are dropped, and only a procedure can run SQL.
func (c *call) snowflake() *goja.Object {
	drop := func(goja.FunctionCall) goja.Value { return goja.Undefined() }
	members := map[string]any{"log": c.log, "addEvent": drop, "setSpanAttribute": drop}
	if c.Session != nil {
		members["createStatement"] = func(command goja.Value) *goja.Object { return c.newStatement(command).object() }
		members["execute"] = func(command goja.Value) *goja.Object { return c.newStatement(command).execute() }
	}
	return c.define(c.vm.NewObject(), members)
}

// log drops its message, if its level is one that Snowflake has.
func (c *call) log(level string) {
	if !slices.Contains([]string{"off", "trace", "debug", "info", "warn", "error", "fatal"}, strings.ToLower(level)) {
		panic(c.construct("Error", "Invalid log level: "+level))
	}
}

// A statement is what createStatement makes.
type statement struct {
	*call
	sql    string
	binds  []rel.Expr
	result *exec.Result
}

func (c *call) newStatement(argument goja.Value) *statement {
	command, _ := argument.(*goja.Object)
	if command == nil || command.Get("sqlText") == nil || !command.Get("sqlText").ToBoolean() {
		panic(c.vm.NewTypeError("a statement needs sqlText"))
	}
	s := &statement{call: c, sql: command.Get("sqlText").String()}
	if binds, ok := command.Get("binds").(*goja.Object); ok {
		for _, key := range binds.Keys() {
			s.binds = append(s.binds, rel.Literal(c.bound(key, binds.Get(key))))
		}
	}
	return s
}

func (s *statement) done() *exec.Result {
	if s.result == nil {
		s.throw(fault.Invalid("The statement has not been executed."))
	}
	return s.result
}

// column finds a column of r by its name, or its position from 1.
func (s *statement) column(r *exec.Result, which goja.Value) int {
	if which == nil {
		which = goja.Undefined()
	}
	i := int(which.ToInteger()) - 1
	if name, ok := which.Export().(string); ok {
		i = slices.IndexFunc(r.Columns, func(c storage.Column) bool { return c.Name == name })
	}
	if i < 0 || i >= len(r.Columns) {
		s.throw(fault.Invalid("Given column name/index does not exist: %s", which))
	}
	return i
}

// members returns the methods that a statement and its result set share.
func (s *statement) members(current func() *exec.Result) map[string]any {
	column := func(which goja.Value) storage.Column { return current().Columns[s.column(current(), which)] }
	count := func(what string) func() int64 {
		return func() (n int64) {
			if current().IsLoad && (what == "rows" || what == "rows inserted") {
				return current().Affected
			}
			for i, c := range current().Columns {
				if current().IsDML && strings.HasPrefix(c.Name, "number of "+what) {
					n += current().Batches[0].Vectors[i].Int(0)
				}
			}
			return n
		}
	}
	return map[string]any{
		"getColumnCount": func() int { return len(current().Columns) },
		"getColumnName":  func(which goja.Value) string { return column(which).Name },
		"getColumnScale": func(which goja.Value) int {
			if t := column(which).Type; t.Kind == value.Number {
				return t.Scale
			}
			return 0
		},
		"getColumnSqlType":   func(which goja.Value) string { return result.TypeName(column(which).Type) },
		"getRowCount":        func() int { return current().Len() },
		"getQueryId":         func() string { return current().QueryID },
		"getNumRowsAffected": count("rows"), "getNumRowsInserted": count("rows inserted"),
		"getNumRowsUpdated": count("rows updated"), "getNumRowsDeleted": count("rows deleted"),
		"getNumDuplicateRowsUpdated": count("multi-joined rows updated"),
	}
}

// columnKinds are the kinds for which each of the isColumn methods is true.
var columnKinds = map[string][]value.Kind{
	"Array": {value.Array}, "Binary": {value.Binary}, "Boolean": {value.Boolean}, "Date": {value.Date},
	"Number": {value.Number, value.Float}, "Object": {value.Object}, "Text": {value.Text, value.Null}, "Time": {value.Time},
	"Timestamp": {value.TimestampNTZ, value.TimestampLTZ, value.TimestampTZ}, "Variant": {value.Variant},
}

func (s *statement) object() *goja.Object {
	members := s.members(s.done)
	for name, kinds := range columnKinds {
		members["isColumn"+name] = func(which goja.Value) bool {
			return slices.Contains(kinds, s.done().Columns[s.column(s.done(), which)].Type.Kind)
		}
	}
	for _, name := range []string{"getColumnType", "isColumnNullable"} {
		members[name] = func() { s.throw(fault.Unsupported("the JavaScript method Statement.%s", name)) }
	}
	members["execute"], members["getSqlText"] = s.execute, func() string { return s.sql }
	return s.define(s.vm.NewObject(), members)
}

// execute runs the statement, and returns its result set.
func (s *statement) execute() *goja.Object {
	result, err := s.Session.RunOne(s.Context, s.sql, s.binds)
	if err != nil {
		s.throw(err)
	}
	s.result = result
	set := s.vm.NewObject()
	members := s.members(func() *exec.Result { return result })
	batch := 0
	row := -1
	current := func(i int) value.Value {
		if row < 0 || batch >= len(result.Batches) {
			s.throw(fault.Invalid("ResultSet is empty or not prepared, call next() first."))
		}
		return result.Batches[batch].Vectors[i].Get(row)
	}
	get := func(i int) goja.Value { return s.cell(current(i), result.Columns[i].Type) }
	members["next"] = func() bool {
		row++
		for batch < len(result.Batches) && row >= result.Batches[batch].Len {
			batch++
			row = 0
		}
		for i := 0; i < len(result.Columns) && batch < len(result.Batches); i++ {
			s.must(nil, set.Set(result.Columns[i].Name, get(i)))
		}
		return batch < len(result.Batches)
	}
	members["getColumnValue"] = func(which goja.Value) goja.Value { return get(s.column(result, which)) }
	members["getColumnValueAsString"] = func(which goja.Value) goja.Value {
		if v := current(s.column(result, which)); !v.IsNull() {
			return s.vm.ToValue(s.text(v))
		}
		return goja.Null()
	}
	return s.define(set, members)
}
