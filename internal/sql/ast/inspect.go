package ast

import (
	"iter"
	"reflect"
)

// Find yields every node of type *T in the tree under root, outer ones first. Unlike
// [Walk] it enters queries and blocks. It uses reflection, so it is for tools, not for planning.
func Find[T any](root any) iter.Seq[*T] {
	return func(yield func(*T) bool) { find(reflect.ValueOf(root), yield) }
}

func find[T any](v reflect.Value, yield func(*T) bool) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return v.IsNil() || find(v.Elem(), yield)
	case reflect.Slice:
		for i := range v.Len() {
			if !find(v.Index(i), yield) {
				return false
			}
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[T]() && v.CanAddr() && !yield(v.Addr().Interface().(*T)) {
			return false
		}
		for i := range v.NumField() {
			if !find(v.Field(i), yield) {
				return false
			}
		}
	}
	return true
}
