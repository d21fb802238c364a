package sqlgen

import (
	"fmt"
	"slices"

	"github.com/firnlib/firn/vault/internal/model"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// compare adds isChanged to a timeline, which has originOf if it is being loaded.
func (t *tableSQL) compare(loading bool) {
	if t.Kind == model.MultiActive {
		t.compareSets(loading)
		return
	}
	key, order := sqltext.Quoted(t.Key), sqltext.Quoted(t.SortKeys())
	if loading {
		order = append(order, originOf, quote(t.RecordSource))
	}
	changed := fmt.Sprintf("%s IS DISTINCT FROM LAG(%[1]s)%s", quote(t.State[0]), sqltext.Over(key, order))
	if t.HasNullState() {
		changed += "\n  OR ROW_NUMBER()" + sqltext.Over(key, order) + " = 1"
	}
	t.steps.Extend("COMPARED", changed+" AS "+isChanged)
	if t.Kind != model.Effectivity {
		return
	}
	inherited := map[string]string{}
	opening := sqltext.Over(append(key, isChanged), order)
	for _, name := range t.Inherited() {
		inherited[name] = fmt.Sprintf("IFF(%s AND NOT %s, LAG(%s, 1, %[3]s)%s, %[3]s)", isChanged, isOpen, quote(name), opening)
	}
	list := append(items("", t.Names(), inherited), isOpen, isChanged)
	if loading {
		list = append(list, originOf)
	}
	t.steps.Add("INHERITED", sqltext.Select(list, t.steps.Last))
}

// compareSets finds a set unchanged if each member was in the set before it, and that set was no larger.
func (t *tableSQL) compareSets(loading bool) {
	key, order := sqltext.Quoted(t.Key), sqltext.Quoted(t.Order)
	set := sqltext.Over(slices.Concat(key, order), nil)
	member := sqltext.Over(slices.Concat(key, sqltext.Quoted(t.State)), order)
	t.steps.Extend("NUMBERED", "DENSE_RANK()"+sqltext.Over(key, order)+" AS DV$SET", "COUNT(*)"+set+" AS DV$SIZE")
	t.steps.Extend("MATCHED", "IFF(LAG(DV$SET)"+member+" = DV$SET - 1\n  AND LAG(DV$SIZE)"+member+" = DV$SIZE, 0, 1) AS DV$NEW")
	changed := "MAX(DV$NEW)" + set + " = 1"
	if loading { // a set that is stored in part is completed
		changed += fmt.Sprintf("\n  OR MIN(%s)%s = %d", originOf, set, stored)
	}
	t.steps.Extend("COMPARED", changed+" AS "+isChanged)
}
