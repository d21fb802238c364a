// Package structs says which fields of a Go struct are the columns of a row.
package structs

import (
	"reflect"

	"github.com/firnlib/firn/internal/base/fault"
)

// Fields returns the exported fields of t and of the structs that it embeds, but for those tagged `firn:"-"`.
func Fields(t reflect.Type) (fields []reflect.StructField, err error) {
	if t.Kind() != reflect.Struct {
		return nil, fault.Invalid("%v is not a struct", t)
	}
	for _, f := range reflect.VisibleFields(t) {
		if f.Anonymous && f.Type.Kind() == reflect.Pointer {
			return nil, fault.Invalid("%v embeds the pointer %v", t, f.Type)
		}
		if f.IsExported() && !f.Anonymous && f.Tag.Get("firn") != "-" {
			fields = append(fields, f)
		}
	}
	return fields, nil
}
