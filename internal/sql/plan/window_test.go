package plan_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Each frame is checked against a join that groups the frame's rows.
func TestSlidingFramesEqualGroupedJoins(t *testing.T) {
	a := account(t)
	run(t, a, `create table series as
		select id, id % 2 p, floor(id / 2) place, floor(id * id / 90) k, v, v::text s, v / 4 d, v::float f,
			v * 900000000000000000 wide, v * 90000000000000000000000 huge,
			dateadd(hour, id * 5, '2023-03-26'::timestamp_ntz) ts
		from (select id, iff(id % 7 = 0 or id between 20 and 31, null, id * 37 % 19 - 8) v
			from (select seq4() id from table(generator(rowcount => 70))))
		union all select 70 + seq4(), 2, seq4(), seq4(), 1, '1', 1, 1, 1, 1, dateadd(hour, seq4() * 7, '2023-02-26'::timestamp_ntz)
			from table(generator(rowcount => 125))`)
	frames := map[string]string{
		"id rows between 3 preceding and current row":         "y.place between x.place - 3 and x.place",
		"id rows between current row and current row":         "y.place = x.place",
		"id rows between 2 preceding and 9 following":         "y.place between x.place - 2 and x.place + 9",
		"id rows between 5 preceding and 2 preceding":         "y.place between x.place - 5 and x.place - 2",
		"id rows between 1 following and unbounded following": "y.place > x.place",
		"id desc rows between 2 following and 4 following":    "y.place between x.place - 4 and x.place - 2",
		"k range between current row and unbounded following": "y.k >= x.k",
		"k range between 3 preceding and 1 following":         "y.k between x.k - 3 and x.k + 1",
		"k desc range between 2 preceding and 1 preceding":    "y.k between x.k + 1 and x.k + 2",
		// A month before March 29, 30 and 31 is February 28, so these bounds step back.
		"ts range between interval '1 month' preceding and current row":         "y.ts between dateadd(month, -1, x.ts) and x.ts",
		"ts range between unbounded preceding and interval '1 month' preceding": "y.ts <= dateadd(month, -1, x.ts)",
	}
	for frame, within := range frames {
		for _, call := range []string{
			"count(%sid)", "count(%sv)", "sum(%sv)", "sum(%sd)", "sum(%sf)", "sum(%swide)", "sum(%shuge)",
			"avg(%sv * 0 + 3)", "min(%sv)", "max(%sv)", "min(%ss)", "max(%sf)", "max(%shuge)",
		} {
			window := fmt.Sprintf("select (%s over (partition by p order by %s))::number(38, 2) from series order by id", fmt.Sprintf(call, ""), frame)
			grouped := fmt.Sprintf("select %s::number(38, 2) from series x left join series y on x.p = y.p and %s group by x.id order by x.id", fmt.Sprintf(call, "y."), within)
			assert.Equal(t, rowsOf(t, a, grouped), rowsOf(t, a, window), window)
		}
		// COUNT_IF tells no rows from the row of NULLs that the join gives for an empty frame.
		window := "select count_if(v > 0) over (partition by p order by " + frame + ") from series order by id"
		grouped := "select iff(count(y.id) = 0, null, count_if(y.v > 0)) from series x left join series y on x.p = y.p and " + within + " group by x.id order by x.id"
		assert.Equal(t, rowsOf(t, a, grouped), rowsOf(t, a, window), window)
	}
}
