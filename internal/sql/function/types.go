package function

import (
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/parse"
)

// Literal returns a literal as a constant of its narrowest type.
func Literal(l *ast.Literal) (*rel.Const, error) {
	var v value.Value
	var err error
	switch l.Kind {
	case ast.Boolean:
		v = value.NewBool(l.Text == "TRUE")
	case ast.String:
		v = value.NewText(l.Text)
	case ast.Binary:
		v, err = value.ParseBinary(l.Text, value.Hex)
	case ast.Number:
		v, err = value.ParseNumber(l.Text)
		if (err != nil || v.Sign() == 0) && !isWhole(l.Text) {
			// What a NUMBER cannot hold, such as 1e300 or 1e-300, is a FLOAT.
			if f, failed := value.ParseFloat(l.Text); failed == nil && (err != nil || f.Float() != 0) {
				v, err = f, nil
			}
		}
	case ast.Default:
		err = fault.Compilation("DEFAULT is not allowed here")
	}
	if err != nil {
		return nil, fault.At(err, l.Line, l.Col)
	}
	return rel.Literal(v), nil
}

func isWhole(number string) bool {
	for _, c := range number {
		if c != '-' && (c < '0' || c > '9') {
			return false
		}
	}
	return true
}

// Type resolves a data type as it is written.
func Type(env Env, written ast.Type) (value.Type, error) {
	t, sizes, err := namedType(env, written.Name)
	switch args := written.Args; {
	case err != nil:
	case len(args) > sizes:
		err = fault.Syntax.Errorf("type %s takes at most %d sizes", written.Name, sizes)
	case len(args) == 0:
	case value.IsInterval(t.Kind):
		t.Precision = args[0]
		t.Scale = min(t.Scale, args[len(args)-1])
	case t.Kind == value.Number:
		t.Precision = args[0]
		if len(args) == 2 {
			t.Scale = args[1]
		}
	case t.Kind.IsBytes():
		t.Length = args[0]
	case t.Kind != value.Float:
		t.Scale = args[0]
	}
	if err == nil {
		err = t.Check()
	}
	return t, fault.At(err, written.Line, written.Col)
}

// namedType returns the type of a bare name, and how many sizes may follow it.
func namedType(env Env, name string) (t value.Type, sizes int, err error) {
	if qualifier, ok := strings.CutPrefix(name, intervalPrefix); ok {
		t, err = value.IntervalType(qualifier)
		return t, 2, err
	}
	var k value.Kind
	switch name {
	case "NUMBER", "DECIMAL", "DEC", "NUMERIC":
		k = value.Number
		sizes = 2
	case "INT", "INTEGER", "BIGINT", "SMALLINT", "TINYINT", "BYTEINT":
		k = value.Number
	case "FLOAT":
		k = value.Float
		sizes = 1
	case "FLOAT4", "FLOAT8", "DOUBLE", "REAL":
		k = value.Float
	case "VARCHAR", "STRING", "TEXT", "VARCHAR2", "NVARCHAR", "NVARCHAR2":
		k = value.Text
		sizes = 1
	case "CHAR", "CHARACTER", "NCHAR":
		return value.TextType(1), 1, nil
	case "BINARY", "VARBINARY":
		k = value.Binary
		sizes = 1
	case "BOOLEAN":
		k = value.Boolean
	case "DATE":
		k = value.Date
	case "TIME":
		k = value.Time
		sizes = 1
	case "TIMESTAMP":
		k = env.Settings.OrDefault().TimestampKind
		sizes = 1
	case "TIMESTAMP_NTZ", "TIMESTAMPNTZ", "DATETIME":
		k = value.TimestampNTZ
		sizes = 1
	case "TIMESTAMP_LTZ", "TIMESTAMPLTZ":
		k = value.TimestampLTZ
		sizes = 1
	case "TIMESTAMP_TZ", "TIMESTAMPTZ":
		k = value.TimestampTZ
		sizes = 1
	case "VARIANT":
		k = value.Variant
	case "OBJECT":
		k = value.Object
	case "ARRAY":
		k = value.Array
	case "GEOGRAPHY", "GEOMETRY", "VECTOR", "MAP", "FILE", "DECFLOAT", "UUID", "PERIOD", "IPADDRESS":
		err = fault.Unsupported("the data type %s", name)
	default:
		hint := fault.Suggest(name, []string{"NUMBER", "INTEGER", "FLOAT", "VARCHAR", "STRING", "BINARY", "BOOLEAN", "DATE", "TIMESTAMP", "VARIANT"})
		err = fault.UnknownType.Errorf("Unsupported data type '%s'.%s", name, hint)
	}
	return k.Type(), sizes, err
}

// ParseType returns the type that text such as NUMBER(12,2) declares.
func ParseType(text string) (value.Type, error) {
	written, err := parse.Type(text)
	if err != nil {
		return value.Type{}, err
	}
	return Type(Env{}, written)
}
