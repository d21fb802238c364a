package hashkey

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/base/value"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestVectors(t *testing.T) {
	var standard Config
	wide := AutomateDV()
	wide.Algorithm = SHA256
	for want, got := range map[string]Hash{
		"E71AD8045E3752B82015B3794F6F49D6": must(standard.Key(" ab-7 ")),
		"D0E7D124973E06F8B87FA91CFF56A826": must(standard.Key("ab-7", nil, "x")),
		"8DCFFD779E848FF7273B6CAEB4698D1E": must(standard.Diff(nil, Attribute{"A", nil}, Attribute{"B", ""})),
		"E070364ED61A06A17353DDAF92FCE8D8": must(standard.Key("straße")),
		"FCDA100F7AF2D454F91685360DC54C06": must(standard.Key("ab-7\t")),
		"NULL":                             must(standard.Key(nil, "  ", "^^")),

		"83A0268AE0BDA6936C902EAF34879B0B2EFB99819300C5E66B0291C1C085B308": must(wide.Key("ab-7")),

		"F51088EE2F3FF39CCCAF97D837D3FA59":         must(Datavault4dbt().Key(" ab-7 ")),
		"00000000000000000000000000000000":         must(Datavault4dbt().Key(nil, nil)),
		"52D1814D7127DCF03E680394A34F7F48":         must(Diepvries().Key(" ab-7 ")),
		"80DC2FCF197DA4CFD0653C6B20149F460C9ADD89": must(Cuba().Key(" ab-7 ")),
	} {
		assert.Equal(t, want, got.String())
	}
}

func TestHashdiffText(t *testing.T) {
	noon := time.Date(2024, 1, 2, 12, 0, 0, 5, time.UTC)
	for want, config := range map[string]Config{
		"2024-01-02 12:00:00.000||A\\\tB||^^||^^":                AutomateDV(),
		`"a\\b"||"2024-01-02 12:00:00.000"||""||^^`:              Datavault4dbt(),
		"dv_unknown|~~| a\\\tb|~~|2024-01-02 12:00:00.000000005": Diepvries(),
		"a\\\tb||2024-01-02 12:00:00.000||||":                    Cuba(),
	} {
		plan := must(config.DiffPlan(1, "AB", "a_z", "x", "Y"))
		assert.Equal(t, want, must(plan.Text(nil, " a\\\tb", noon, "", nil)))
	}
}

func TestRefusals(t *testing.T) {
	_, err := Config{Algorithm: SHA1}.Key("a")
	assert.ErrorContains(t, err, "no separator")
	_, err = AutomateDV().Key()
	assert.ErrorContains(t, err, "at least one column")
	_, err = must(Cuba().KeyPlan(Group{Columns: 2})).Sum("a")
	assert.ErrorContains(t, err, "takes 2 columns, not 1")
	_, err = AutomateDV().Key(func() {})
	assert.ErrorIs(t, err, fault.ErrValue)
	_, err = new(Plan).Sum()
	assert.ErrorContains(t, err, "must come from KeyPlan")
	_, err = AutomateDV().Diff(nil)
	assert.ErrorContains(t, err, "at least one column")
	_, err = AutomateDV().DiffPlan(-1, "a")
	assert.ErrorContains(t, err, "-1 business keys")
	for want, c := range map[string]Config{
		"algorithm 9": {Algorithm: 9}, "unknown AllNull": {Keys: Rules{AllNull: 9}}, "the empty text": {Separator: "|", Reserved: []string{""}},
	} {
		assert.ErrorContains(t, c.Check(), want)
	}
	assert.Zero(t, Config{Algorithm: 9}.Type())

	config := Datavault4dbt()
	config.Tokens = nil
	_, err = config.Key("a||b")
	assert.ErrorContains(t, err, "reserves")
}

func TestDatavault4dbtTokens(t *testing.T) {
	config := Datavault4dbt()
	assert.Equal(t, `"a\\dv4dbt-quote-replacementdv4dbt-null-replacementdv4dbt-concat-replacement|"`, must(must(config.DiffPlan(0, "x")).Text(`a\"^^|||`)))

	// A project that gives its own escapes, and reserves nothing, gets no token.
	config.Reserved, config.Escapes = nil, append(config.Escapes, Escape{"||", "<sep>"})
	assert.Equal(t, `"A<SEP>B^^"`, must(must(config.KeyPlan(Group{Columns: 1})).Text("a||b^^")))
}

func sample(n int) []*value.Vector {
	r := rand.New(rand.NewPCG(5, 6))
	names, amounts := value.NewVector(value.Text.Type(), n), value.NewVector(value.NumberType(9, 2), n)
	for i := range n {
		names.AppendText([]string{" ", "a\\b\n", strings.Repeat("x", i%90), fmt.Sprint("order-", i)}[r.IntN(4)])
		amounts.Append([]value.Value{{}, value.NewScaled(r.Int64N(1e6), 2)}[r.IntN(2)])
	}
	return []*value.Vector{names, amounts}
}

func TestColumnsHashAsRowsDo(t *testing.T) {
	const n = 1000
	columns := sample(n)
	columns[0] = value.Concat(value.Text.Type(), columns[0].Slice(0, n-20), value.Constant(value.Text.Type(), value.Value{}, 20))
	for _, config := range []Config{AutomateDV(), Datavault4dbt(), Diepvries(), Cuba()} {
		for _, plan := range []*Plan{must(config.KeyPlan(Group{Columns: 2})), must(config.DiffPlan(0, "B", "A"))} {
			sums := must(private.Of(plan).Sum(columns, n, nil))
			require.Equal(t, config.Type(), sums.Type())
			for i := range n {
				want := must(plan.Sum(columns[0].Get(i).Go(nil), columns[1].Get(i).Go(nil))).String()
				if config.Hex {
					want = strings.ToLower(want)
				}
				require.Equal(t, want, sums.Get(i).String())
			}
			assert.Less(t, testing.AllocsPerRun(3, func() { must(private.Of(plan).Sum(columns, n, nil)) }), 20.0)
		}
	}
}

func BenchmarkSumColumns(b *testing.B) {
	const n = 1 << 16
	ids := value.NewVector(value.Text.Type(), n)
	for i := range n {
		ids.AppendText(fmt.Sprint("order-", i*7919))
	}
	plan := must(AutomateDV().KeyPlan(Group{Columns: 1}))
	b.ReportAllocs()
	for b.Loop() {
		must(private.Of(plan).Sum([]*value.Vector{ids}, n, nil))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/n, "ns/row")
}
