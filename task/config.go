package task

import (
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

// parseConfig returns the object in text, or NULL for no text.
func parseConfig(text string) (value.Value, error) {
	if text == "" {
		return value.Value{}, nil
	}
	config, err := value.ParseJSON(text, value.JSONOptions{})
	if err != nil {
		return config, fault.Invalid("Invalid config: it must be a JSON object. %w", err)
	}
	if config.Holds() != value.Object {
		return config, fault.Invalid("Invalid config: it must be a JSON object.")
	}
	return config, nil
}

// overrideConfig returns the text of base, which is valid, with override merged in.
func overrideConfig(base, override string) (string, error) {
	over, err := parseConfig(override)
	if err != nil || over.IsNull() {
		return base, err
	}
	under, _ := parseConfig(base)
	return merge(under, over).String(), nil
}

// merge joins objects key by key, at every depth. Anything else is replaced.
func merge(under, over value.Value) value.Value {
	if under.Holds() != value.Object || over.Holds() != value.Object {
		return over
	}
	var fields []value.Field
	for key, v := range under.Fields() {
		if over.Field(key).IsNull() {
			fields = append(fields, value.Field{Key: key, Value: v})
		}
	}
	for key, v := range over.Fields() {
		fields = append(fields, value.Field{Key: key, Value: merge(under.Field(key), v)})
	}
	merged, _ := value.NewObject(fields...) // no key is repeated
	return merged
}
