package modelfile

import (
	"encoding/json"
	"reflect"
)

type object = map[string]any

// Schema returns the JSON Schema of the files that Decode reads into a struct like model.
func (f Format) Schema(title string, model any) ([]byte, error) {
	definitions := object{}
	schema := f.fields(reflect.TypeOf(model), definitions)
	schema["$schema"], schema["title"], schema["$defs"] = "https://json-schema.org/draft/2020-12/schema", title, definitions
	text, err := json.MarshalIndent(schema, "", "  ")
	return append(text, '\n'), err
}

func (f Format) schema(t reflect.Type, definitions object) object {
	if s, ok := f[t]; ok && s.choices != nil {
		return object{"enum": s.choices}
	} else if ok {
		return f.schema(s.written, definitions)
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return f.schema(t.Elem(), definitions)
	case kind == reflect.Struct:
		definitions[t.Name()] = object{"anyOf": []object{f.fields(t, definitions), f.schema(t.Field(0).Type, definitions)}}
		return object{"$ref": "#/$defs/" + t.Name()}
	case kind == reflect.Map:
		return object{"type": "object", "additionalProperties": f.schema(t.Elem(), definitions)}
	case isPairs(t):
		return object{"type": "object", "additionalProperties": f.schema(t.Elem().Field(1).Type, definitions)}
	case kind == reflect.Slice && t.Elem().Kind() == reflect.String:
		definitions["Names"] = object{"type": []string{"array", "string"}, "items": object{"type": "string"}}
		return object{"$ref": "#/$defs/Names"}
	case kind == reflect.Slice:
		item := f.schema(t.Elem(), definitions)
		return object{"anyOf": []object{{"type": "array", "items": item}, item}}
	case kind == reflect.Bool:
		return object{"type": "boolean"}
	}
	return object{"type": "string"}
}

func (f Format) fields(t reflect.Type, definitions object) object {
	properties := object{}
	for i, key := range keysOf(t) {
		properties[key] = f.schema(t.Field(i).Type, definitions)
	}
	return object{"type": "object", "properties": properties, "additionalProperties": false}
}
