package value

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/firnlib/firn/internal/base/fault"
)

// A NumberFormat is a format model for numbers, such as $9,999.00, or several separated by bars.
type NumberFormat struct {
	text   string
	models []*numberModel
}

type numberModel struct {
	before, after string   // literal text, in which signPlace stands for an explicit sign
	whole         []string // "0", "9", "X", ",", or literal text after a quote mark
	point         bool
	fraction      string // of 0 and 9
	exponent      string // EE to EEEEEEE, in the case written
	minimal       string // TM, TM9, TME, or AUTO
	hex           byte   // X or x

	plus                            bool // the sign is S
	leadingSign                     bool // S before the digits, which floats like the default sign
	dollar, percent, blank, compact bool

	pattern func() *regexp.Regexp
}

const signPlace = "\x00"

var numberElement = regexp.MustCompile(`^(?i:"(?:[^"]|"")*"|AUTO|TM9\(|TM[9E]?|FM|FX|MI|E{2,7}|[09XDGSB$%_.,;:=/() |-])`)

// ParseNumberFormat compiles a format model.
func ParseNumberFormat(text string) (*NumberFormat, error) {
	m := &numberModel{}
	f := &NumberFormat{text: text, models: []*numberModel{m}}
	for rest := text; rest != ""; {
		element := numberElement.FindString(rest)
		switch upper := strings.ToUpper(element); {
		case upper == "FX" || upper == "TM9(":
			return nil, fault.Unsupported("the number format element %s", upper)
		case upper == "|":
			m = &numberModel{}
			f.models = append(f.models, m)
		case element == "" || len(text) > 1000 || !m.add(element, upper):
			return nil, fault.NumberFormatMismatch.Errorf("Bad format model '%s' for a number: unexpected '%.10s'", clip(text), rest)
		}
		rest = rest[len(element):]
	}
	for _, m := range f.models {
		m.pattern = sync.OnceValue(m.compile)
	}
	return f, nil
}

// add takes one element, and reports whether it may come here.
func (m *numberModel) add(element, upper string) bool {
	started := m.whole != nil || m.point || m.minimal != ""
	literal := &m.before
	if started {
		literal = &m.after
	}
	switch upper {
	case "0", "9", "X":
		if m.point {
			m.fraction += upper
			return upper != "X" && m.hex == 0 && m.after == ""
		}
		if m.after != "" {
			m.whole = append(m.whole, `"`+m.after)
			m.after = ""
		}
		m.whole = append(m.whole, upper)
		if upper == "X" {
			m.hex = element[0]
		}
		return m.minimal == ""
	case ",", "G", ".", "D":
		switch isPoint := upper == "." || upper == "D"; {
		case m.point || m.minimal != "" || m.after != "" || !started && !isPoint:
			*literal += element
		case isPoint:
			m.point = true
		default:
			m.whole = append(m.whole, ",")
		}
	case "TM", "TM9", "TME", "AUTO":
		m.minimal = upper
		m.exponent = strings.Repeat(string('E'|element[0]&0x20), 2)
		return !started
	case "S", "MI":
		signed := m.signed()
		m.plus = upper == "S"
		if m.plus && !started {
			m.leadingSign = true
		} else {
			*literal += signPlace
		}
		return !signed
	case "$":
		m.dollar = true
	case "B":
		m.blank = true
	case "FM":
		m.compact = !m.compact
	case "_":
	case "%":
		m.percent = true
		*literal = *literal + "%"
	default:
		if upper[0] == 'E' {
			m.exponent = element
			return started
		}
		*literal += strings.ReplaceAll(strings.TrimPrefix(strings.TrimSuffix(element, `"`), `"`), `""`, `"`)
	}
	return true
}

func (m *numberModel) signed() bool {
	return m.leadingSign || strings.Contains(m.before+m.after, signPlace)
}

func isPlace(slot string) bool { return slot != "," && slot[0] != '"' }

// Print returns a NUMBER or FLOAT in the first of the formats.
func (f *NumberFormat) Print(v Value) string {
	m := f.models[0]
	x := new(big.Rat)
	finite := v.kind != Float || !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0)
	if finite && v.kind == Float {
		x.SetString(strconv.FormatFloat(v.Float(), 'g', -1, 64))
	} else if finite {
		x.SetString(v.String())
	}
	if m.percent {
		x.Mul(x, big.NewRat(100, 1))
	}
	sign := " "
	if v.ToFloat() < 0 {
		sign = "-"
	} else if m.plus {
		sign = "+"
	}
	var digits string
	switch {
	case m.minimal != "" && !finite:
		digits = strings.TrimPrefix(v.String(), "-")
	case m.minimal != "":
		digits = m.minimalDigits(x.Abs(x), v)
	default:
		digits = m.fixedDigits(x, finite)
	}
	lead := ""
	if m.leadingSign || !m.signed() && m.hex == 0 && (m.minimal == "" || sign == "-") {
		lead = sign
	}
	if m.dollar {
		lead += "$"
	}
	bare := strings.TrimLeft(digits, " ")
	digits = digits[:len(digits)-len(bare)] + lead + bare
	if m.compact {
		digits = strings.ReplaceAll(digits, " ", "")
		sign = strings.TrimSpace(sign)
	}
	return strings.Replace(m.before+digits+m.after, signPlace, sign, 1)
}

// normalize divides x, which is not negative, by the power of ten that leaves one digit before the point.
func normalize(x *big.Rat) (exponent int) {
	for ten := big.NewRat(10, 1); x.Sign() > 0; {
		if x.Cmp(ten) >= 0 {
			x.Quo(x, ten)
			exponent++
		} else if x.Num().Cmp(x.Denom()) < 0 {
			x.Mul(x, ten)
			exponent--
		} else {
			break
		}
	}
	return exponent
}

func (m *numberModel) minimalDigits(x *big.Rat, v Value) string {
	places, _ := x.FloatPrec()
	if v.kind == Number && !m.percent {
		places = v.Scale()
	}
	positional := x.FloatString(places)
	exponent := normalize(x)
	places, _ = x.FloatPrec()
	scientific := x.FloatString(places) + m.exponent[:1] + strconv.Itoa(exponent)
	if m.minimal == "TME" || m.minimal == "TM" && len(scientific) < len(positional) {
		return scientific
	}
	return positional
}

// fixedDigits fills every position of the model, with blanks for the digits that are not shown.
func (m *numberModel) fixedDigits(x *big.Rat, finite bool) string {
	negative := x.Sign() < 0
	exponent := 0
	places := 0
	for _, slot := range m.whole {
		if isPlace(slot) {
			places++
		}
	}
	x.Abs(x)
	if m.exponent != "" {
		exponent = normalize(x)
		if strings.HasPrefix(x.FloatString(len(m.fraction)), "10") {
			x = big.NewRat(1, 1)
			exponent++
		}
	}
	whole, fraction, _ := strings.Cut(x.FloatString(len(m.fraction)), ".")
	if m.hex != 0 {
		n, _ := new(big.Int).SetString(whole, 10)
		if negative && !m.signed() && n.Sign() > 0 && n.BitLen() <= 4*places {
			n.Sub(new(big.Int).Lsh(big.NewInt(1), uint(4*places)), n)
		}
		whole = n.Text(16)
		if m.hex == 'X' {
			whole = strings.ToUpper(whole)
		}
	}
	if whole == "0" && (m.blank || places == 0) {
		whole = ""
	}
	if !finite || len(whole) > places {
		whole = strings.Repeat("#", places)
		fraction = strings.Repeat("#", len(fraction))
	}
	var out strings.Builder
	shown := false
	for _, slot := range m.whole {
		switch {
		case slot[0] == '"':
			out.WriteString(slot[1:])
		case slot == "," && shown:
			out.WriteByte(',')
		case slot != "," && places <= len(whole):
			out.WriteByte(whole[len(whole)-places])
			shown = true
		case slot == "0" || shown:
			out.WriteByte('0')
			shown = true
		default:
			out.WriteByte(' ')
		}
		if isPlace(slot) {
			places--
		}
	}
	if m.point {
		kept := max(len(strings.TrimRight(fraction, "0")), strings.LastIndex(m.fraction, "0")+1)
		out.WriteString("." + fraction[:kept] + strings.Repeat(" ", len(fraction)-kept))
	}
	return out.String() + m.exponentDigits(exponent)
}

func (m *numberModel) exponentDigits(exponent int) string {
	switch width := len(m.exponent) - 2; {
	case width < 0:
		return ""
	case width == 0:
		return (m.exponent[:1] + strconv.Itoa(exponent) + "   ")[:5]
	default:
		sign := "+"
		digits := string(appendPadded(nil, max(exponent, -exponent), width))
		if exponent < 0 {
			sign = "-"
		}
		if len(digits) > width {
			digits = strings.Repeat("#", width)
		}
		return m.exponent[:1] + sign + digits
	}
}
