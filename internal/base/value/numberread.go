package value

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/firnlib/firn/internal/base/fault"
)

// Read parses text by the first of the formats that fits it, as a NUMBER or FLOAT of type t.
func (f *NumberFormat) Read(text string, t Type) (Value, error) {
	for _, m := range f.models {
		if numeral, ok := m.read(strings.TrimSpace(text)); ok {
			return Cast(NewText(numeral), t, nil)
		}
	}
	return Value{}, fault.NumberFormatMismatch.Errorf("Can't parse '%s' as number with format '%s'", clip(text), f.text)
}

// read returns the plain numeral that text stands for.
func (m *numberModel) read(text string) (numeral string, ok bool) {
	re := m.pattern()
	match := re.FindStringSubmatch(text)
	if match == nil {
		return "", false
	}
	parts := map[string]string{}
	for i, name := range re.SubexpNames() {
		parts[name] += match[i]
	}
	numeral = parts["digits"]
	if !m.takesWhole(parts["whole"]) {
		return "", false
	}
	if m.hex != 0 {
		n, ok := new(big.Int).SetString(numeral, 16)
		if !ok {
			return "", false
		}
		numeral = n.String()
	}
	exponent, _ := strconv.Atoi(parts["exponent"])
	if m.percent {
		exponent -= 2
	}
	ok = strings.Trim(numeral, ".") != ""
	if exponent != 0 {
		numeral += "e" + strconv.Itoa(exponent)
	}
	return parts["sign"] + numeral, ok
}

// takesWhole checks what the pattern cannot: that the part before the point has its
// separators only where the model has them, and is not empty unless the model has B.
func (m *numberModel) takesWhole(text string) bool {
	if text == "" {
		return m.blank || m.whole == nil
	}
	for _, slot := range slices.Backward(m.whole) {
		switch {
		case text == "" || slot[0] == '"':
			return true
		case slot == ",":
			text = strings.TrimSuffix(text, ",")
		case text[len(text)-1] == ',':
			return false
		default:
			text = text[:len(text)-1]
		}
	}
	return true
}

// compile returns the pattern of the text that the model accepts.
func (m *numberModel) compile() *regexp.Regexp {
	const sign, exponent = `(?P<sign>[-+]?)`, `(?:E(?P<exponent>[-+]?\d{1,5}))`
	literal := func(text string) string {
		return strings.NewReplacer(signPlace, sign, " ", " +").Replace(regexp.QuoteMeta(strings.ToValidUTF8(text, "?")))
	}
	pattern := literal(strings.TrimLeft(m.before, " "))
	if m.leadingSign || !m.signed() {
		pattern += sign
	}
	pattern += " *"
	if m.dollar {
		pattern += `\$ *`
	}
	digit := `(?P<digits>\d)`
	required := false
	if m.hex != 0 {
		digit = `(?P<digits>[\dA-F])`
	}
	pattern += "(?P<whole>"
	for _, slot := range m.whole {
		required = required || slot == "0"
		switch {
		case slot == ",":
			pattern += ",?"
		case slot[0] == '"':
			pattern += literal(slot[1:])
		case required:
			pattern += digit
		default:
			pattern += digit + "?"
		}
	}
	pattern += ")"
	if least := strings.LastIndex(m.fraction, "0") + 1; m.point {
		pattern += `(?P<digits>\.\d{` + strconv.Itoa(least) + "," + strconv.Itoa(len(m.fraction)) + "})"
		if least == 0 {
			pattern += "?"
		}
	}
	if m.minimal != "" {
		pattern += `(?P<digits>\d*\.?\d*)`
	}
	switch {
	case m.minimal == "TM" || m.minimal == "AUTO":
		pattern += exponent + "?"
	case m.exponent != "" && m.minimal != "TM9":
		pattern += exponent
	}
	return regexp.MustCompile("(?i)^" + pattern + literal(strings.TrimRight(m.after, " ")) + "$")
}
