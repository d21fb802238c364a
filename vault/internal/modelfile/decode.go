package modelfile

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/firnlib/firn/internal/base/fault"
)

// A Format says how some Go types are written in a file.
//
// Strings, booleans, structs, slices, maps and pointers need no entry. A list of one
// may be written as its item, and a struct that sets only its first field as that field.
type Format map[reflect.Type]Spelling

// A Spelling is another type that stands for one in a file.
type Spelling struct {
	written reflect.Type
	convert func(reflect.Value) (any, error)
	choices []string
}

// Via has a T written as a W.
func Via[W, T any](f Format, convert func(W) (T, error)) {
	f[reflect.TypeFor[T]()] = Spelling{
		written: reflect.TypeFor[W](),
		convert: func(v reflect.Value) (any, error) { return convert(v.Interface().(W)) },
	}
}

// OneOf has a T written as one of some words.
func OneOf[T any](f Format, words map[string]T) {
	var choices []string
	for word := range words {
		choices = append(choices, word)
	}
	slices.Sort(choices)
	f[reflect.TypeFor[T]()] = Spelling{written: reflect.TypeFor[string](), choices: choices, convert: func(v reflect.Value) (any, error) {
		t, ok := words[v.String()]
		if !ok {
			return nil, fault.Invalid("%s is not one of %s.%s", v, strings.Join(choices, ", "), fault.Suggest(v.String(), choices))
		}
		return t, nil
	}}
}

// Pairs is a mapping whose order counts.
type Pairs[V any] []struct {
	Key   string
	Value V
}

func (Pairs[V]) isPairs() {}

func isPairs(t reflect.Type) bool { return t.Implements(reflect.TypeFor[interface{ isPairs() }]()) }

// maxNodes bounds what aliases can make of a small file.
const maxNodes = 1 << 20

type decoder struct {
	Problems
	format Format
	nodes  int
}

// Decode reads one YAML document into the struct that model points to.
func (f Format) Decode(text []byte, model any) (Lines, error) {
	var document, second yaml.Node
	reader := yaml.NewDecoder(bytes.NewReader(text))
	switch err := reader.Decode(&document); {
	case errors.Is(err, io.EOF):
		return nil, fault.Invalid("the file holds no model")
	case err != nil:
		return nil, fault.New(fault.ErrSyntax, "%s", strings.TrimPrefix(err.Error(), "yaml: "))
	case !errors.Is(reader.Decode(&second), io.EOF):
		return nil, fault.Invalid("the file holds more than one document")
	}
	d := decoder{Problems: Problems{Lines: Lines{"": 1}}, format: f}
	d.decode(document.Content[0], reflect.ValueOf(model).Elem(), "")
	if d.nodes > maxNodes {
		return nil, fault.New(fault.ErrLimit, "the file has more than %d values once its aliases are expanded", maxNodes)
	}
	return d.Lines, d.Err()
}

func (d *decoder) decode(n *yaml.Node, v reflect.Value, p Path) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if d.nodes++; d.nodes > maxNodes || n.Tag == "!!null" {
		return
	}
	if s, ok := d.format[v.Type()]; ok {
		d.convert(n, v, p, s)
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem(), p)
	case kind == reflect.Struct && n.Kind == yaml.ScalarNode && p != "":
		d.decode(n, v.Field(0), p.Key(keyOf(v.Type().Field(0))))
	case kind == reflect.Struct:
		keys := keysOf(v.Type())
		d.entries(n, p, func(key string, n *yaml.Node) {
			if i := slices.Index(keys, key); i >= 0 {
				d.decode(n, v.Field(i), p.Key(key))
			} else {
				d.Unknown(p.Key(key), "key", key, keys)
			}
		})
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		d.entries(n, p, func(key string, n *yaml.Node) {
			item := reflect.New(v.Type().Elem()).Elem()
			d.decode(n, item, p.Key(key))
			v.SetMapIndex(reflect.ValueOf(key), item)
		})
	case isPairs(v.Type()):
		d.entries(n, p, func(key string, n *yaml.Node) {
			d.Lines[p.Index(v.Len())] = n.Line
			pair := grow(v)
			pair.Field(0).SetString(key)
			d.decode(n, pair.Field(1), p.Key(key))
		})
	case kind == reflect.Slice:
		items := n.Content
		if n.Kind != yaml.SequenceNode {
			items = []*yaml.Node{n}
		}
		for i, item := range items {
			d.Lines[p.Index(i)] = item.Line
			d.decode(item, grow(v), p.Index(i))
		}
	case n.Kind != yaml.ScalarNode:
		d.Add(p, "expected one value, not a list or mapping")
	case kind == reflect.String:
		v.SetString(n.Value)
	case n.Decode(v.Addr().Interface()) != nil:
		d.Add(p, "expected a %s, not %q", kind, n.Value)
	}
}

func (d *decoder) convert(n *yaml.Node, v reflect.Value, p Path, s Spelling) {
	written, before := reflect.New(s.written).Elem(), d.Len()
	if d.decode(n, written, p); d.Len() > before {
		return
	}
	if x, err := s.convert(written); err != nil {
		d.Add(p, "%s", fault.From(err).Message)
	} else {
		v.Set(reflect.ValueOf(x))
	}
}

func (d *decoder) entries(n *yaml.Node, p Path, visit func(key string, value *yaml.Node)) {
	if n.Kind != yaml.MappingNode {
		d.Add(p, "expected a mapping of keys to values")
		return
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := pair[0].Value
		if d.Lines[p.Key(key)] = pair[0].Line; seen[key] {
			d.Taken(p.Key(key), "key", key)
			continue
		}
		if seen[key] = true; pair[0].Tag == "!!merge" {
			d.Add(p.Key(key), "a model cannot merge mappings; write the keys out, or alias the whole mapping")
			continue
		}
		visit(key, pair[1])
	}
}

func grow(slice reflect.Value) reflect.Value {
	slice.Set(reflect.Append(slice, reflect.Zero(slice.Type().Elem())))
	return slice.Index(slice.Len() - 1)
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

func keyOf(f reflect.StructField) string {
	return strings.ToLower(wordStart.ReplaceAllString(f.Name, "${1}_$2"))
}

func keysOf(t reflect.Type) []string {
	keys := make([]string, t.NumField())
	for i := range keys {
		keys[i] = keyOf(t.Field(i))
	}
	return keys
}
