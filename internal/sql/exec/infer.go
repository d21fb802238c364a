package exec

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/ast"
	"github.com/firnlib/firn/internal/sql/function"
	"github.com/firnlib/firn/internal/sql/parse"
	"github.com/firnlib/firn/internal/sql/plan"
	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/storage"
)

func init() {
	tableFunctions["INFER_SCHEMA"] = tableFunction{params: "LOCATION FILE_FORMAT FILES IGNORE_CASE MAX_FILE_COUNT MAX_RECORDS_PER_FILE", bare: true, rows: inferSchema}
}

// template returns the columns that the query of USING TEMPLATE describes.
func (st *statement) template(q *ast.Query) (columns []storage.Column, err error) {
	result, err := st.selectRows(q)
	if err != nil {
		return nil, err
	}
	var described value.Value
	if result.Len() == 1 && len(result.Columns) == 1 {
		described = result.first()[0]
	}
	for _, field := range described.Elements() {
		name, typ := field.Field("COLUMN_NAME").Unwrap(), field.Field("TYPE").Unwrap()
		if name.Kind() != value.Text || typ.Kind() != value.Text {
			return nil, fault.Compilation("Invalid template: each object needs a COLUMN_NAME and a TYPE, unlike %s", field)
		}
		t, err := typeNamed(st.Binder, typ.Text())
		if err != nil {
			return nil, err
		}
		columns = append(columns, storage.Column{Name: name.Text(), Type: t, Required: field.Field("NULLABLE").Unwrap() == value.NewBool(false)})
	}
	if columns == nil {
		return nil, fault.Compilation("Invalid template: template must be a non-null JSON array, as ARRAY_AGG(OBJECT_CONSTRUCT(*)) over INFER_SCHEMA gives")
	}
	return columns, nil
}

func typeNamed(b *plan.Binder, text string) (storage.Type, error) {
	written, err := parse.Type(text)
	if err != nil {
		return storage.Type{}, plan.Within("", err)
	}
	return function.Type(b.Env(), written)
}

// inferredFiles returns the files that the arguments of INFER_SCHEMA name.
func inferredFiles(s *Session, b *plan.Binder, args arguments) (files []pipe.File, err error) {
	written, err := parse.Location(args.text("LOCATION"))
	if err != nil {
		return nil, plan.Within("", err)
	}
	at, err := locate(b, written, "READ")
	if err != nil {
		return nil, err
	}
	if args["FILES"].IsNull() {
		return s.engine.Files.List(at.Location, "")
	}
	names := args["FILES"]
	if names.Holds() != value.Array {
		names = value.NewArray(names)
	}
	for _, name := range names.Elements() {
		f, err := s.engine.Files.Stat(at.Join(name.Unwrap().String()))
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

func inferSchema(s *Session, b *plan.Binder, args arguments) (*Result, error) {
	if args.text("LOCATION") == "" || args.text("FILE_FORMAT") == "" {
		return nil, fault.Compilation("INFER_SCHEMA needs LOCATION and FILE_FORMAT")
	}
	files, err := inferredFiles(s, b, args)
	format, badFormat := formatFrom(b, args.text("FILE_FORMAT"))
	ignoreCase, badCase := args.as(b, "IGNORE_CASE", storage.Boolean, value.Value{})
	most, badMost := args.as(b, "MAX_FILE_COUNT", rel.Word, value.NewInt(int64(len(files))))
	records, badRecords := args.as(b, "MAX_RECORDS_PER_FILE", rel.Word, value.NewInt(0))
	if err = cmp.Or(err, badFormat, badCase, badMost, badRecords); err != nil {
		return nil, err
	}
	files = files[:max(0, min(len(files), int(most.Int())))]
	fields, err := s.engine.Files.Infer(b.Tx.Context(), files, pipe.Inference{Format: format, IgnoreCase: ignoreCase.Bool(), MaxRecords: int(records.Int())})
	list := newListing("COLUMN_NAME TYPE NULLABLE:bool EXPRESSION FILENAMES ORDER_ID:int")
	for i, f := range fields {
		typ, source := TypeName(f.Type), fmt.Sprint("$", f.Position)
		if f.Type.Kind == value.Number {
			typ = fmt.Sprintf("NUMBER(%d, %d)", f.Type.Precision, f.Type.Scale)
		}
		switch {
		case format.IsCSV():
		case ignoreCase.Bool():
			source = "GET_IGNORE_CASE($1, " + ident.Literal(f.Name) + ")"
		case ident.Quote(value.Upper(f.Name)) == value.Upper(f.Name):
			source = "$1:" + f.Name
		default:
			source = "$1:" + ident.Quote(f.Name)
		}
		list.add(f.Name, typ, f.Nullable, source+"::"+typ, strings.Join(f.Files, ", "), i)
	}
	return list, err
}
