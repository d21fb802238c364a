package function

import (
	"regexp"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
)

// urlParts splits a URL without decoding it, which package url would do.
var urlParts = regexp.MustCompile(`(?s)^(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*):(?://(?P<host>[^/?#]*?)(?::(?P<port>\d+))?(?:/(?P<path>[^?#]*))?|(?P<path>[^?#]*))(?:\?(?P<query>[^#]*))?(?:#(?P<fragment>.*))?$`)

func parseURL(r *row) value.Value {
	url := r.text(0)
	match := urlParts.FindStringSubmatchIndex(url)
	if match == nil && r.intOr(1, 0) == 1 {
		return r.object(map[string]value.Value{"error": value.NewText("scheme not specified")})
	} else if match == nil {
		return r.fail(fault.InvalidURL.Errorf("Error parsing URL: scheme not specified"))
	}
	parts := map[string]value.Value{"parameters": null}
	for i, name := range urlParts.SubexpNames()[1:] {
		if from, to := match[2*i+2], match[2*i+3]; from >= 0 {
			parts[name] = value.NewText(url[from:to])
		} else if parts[name].IsNull() {
			parts[name] = null
		}
	}
	if query := parts["query"].Text(); query != "" {
		parameters := map[string]value.Value{}
		for pair := range strings.SplitSeq(query, "&") {
			key, text, found := strings.Cut(pair, "=")
			parameters[key] = null
			if found {
				parameters[key] = value.NewText(text)
			}
		}
		parts["parameters"] = r.object(parameters)
	}
	return r.object(parts)
}

// object makes an OBJECT in which NULL is JSON's null.
func (r *row) object(values map[string]value.Value) value.Value {
	var fields []value.Field
	for key, v := range values {
		fields = append(fields, value.Field{Key: key, Value: orJSONNull(v)})
	}
	return r.check(value.NewObject(fields...))
}
