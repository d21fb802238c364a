package dynamic

import (
	"slices"

	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/query/rel"
	"github.com/firnlib/firn/internal/sql/spec"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// keyOf returns the names of the columns in which a query makes each row unique, or nil.
func keyOf(tx *storage.Tx, r rel.Relation) (names []string) {
	for _, position := range keyPositions(tx, r) {
		names = append(names, r.Names[position])
	}
	return names
}

// keyPositions is [keyOf] by position.
func keyPositions(tx *storage.Tx, r rel.Relation) (positions []int) {
	for _, e := range uniqueBy(tx, r.Node) {
		position := slices.Index(rel.Exprs(r.Columns), e)
		if position < 0 {
			return nil
		}
		positions = append(positions, position)
	}
	return positions
}

// uniqueBy returns expressions over n's columns in which no two of its rows agree, or nil. As on Snowflake,
// they come from GROUP BY, from QUALIFY ROW_NUMBER() = 1, or from a key that is relied on.
func uniqueBy(tx *storage.Tx, n rel.Node) []rel.Expr {
	switch n := n.(type) {
	case *rel.Scan:
		return scanKey(tx, n)
	case *rel.Aggregate:
		return rel.Exprs(n.KeyOut)
	case *rel.Project:
		return projected(n, uniqueBy(tx, n.Input))
	case *rel.Filter:
		if partition := firstOfEach(n); partition != nil {
			return partition
		}
		return uniqueBy(tx, n.Input)
	case *rel.Join:
		left, right := uniqueBy(tx, n.Left), uniqueBy(tx, n.Right)
		if len(left) > 0 && len(right) > 0 {
			return joinKey(n, left, right)
		}
	case *rel.Window, *rel.Sort, *rel.Limit:
		return uniqueBy(tx, rel.Inputs(n)[0])
	}
	return nil
}

// joinKey leaves out the key of a side that has at most one row for each of the other's.
func joinKey(j *rel.Join, left, right []rel.Expr) []rel.Expr {
	isMatched := func(key []rel.Expr) bool {
		return !slices.ContainsFunc(key, func(part rel.Expr) bool {
			return !slices.ContainsFunc(j.On, func(condition rel.Expr) bool { return equates(condition, part) })
		})
	}
	switch {
	case isMatched(right) && (j.Kind == rel.InnerJoin || j.Kind == rel.LeftJoin):
		return left
	case isMatched(left) && j.Kind == rel.InnerJoin:
		return right
	}
	return slices.Concat(left, right)
}

// equates reports whether a condition holds only where e equals something.
func equates(condition, e rel.Expr) bool {
	call, ok := condition.(*rel.Call)
	if ok && call.Name == "AND" {
		return slices.ContainsFunc(call.Args, func(part rel.Expr) bool { return equates(part, e) })
	}
	return ok && call.Name == "=" && slices.Contains(call.Args, e)
}

// declaredKey returns the columns of a table's primary key, if that is relied on, or else those of its derived key.
func declaredKey(tx *storage.Tx, o *catalog.Object) []string {
	for _, k := range spec.RulesOf(o).Constraints {
		if k.Kind == "PRIMARY KEY" && spec.IsRelied(k) {
			return k.Columns
		}
	}
	if o.Kind == catalog.DynamicTable {
		return Of(tx, o).Key
	}
	return nil
}

func hasKey(tx *storage.Tx, o *catalog.Object) bool { return declaredKey(tx, o) != nil }

func scanKey(tx *storage.Tx, scan *rel.Scan) (key []rel.Expr) {
	table := catalog.Get(tx, store.ID(scan.Table))
	if table == nil {
		return nil
	}
	for _, name := range declaredKey(tx, table) {
		i := slices.IndexFunc(scan.Fields, func(c *storage.Column) bool { return c.Name == name })
		if i < 0 {
			return nil
		}
		key = append(key, scan.Out[i])
	}
	return key
}

// projected returns the columns in which p gives key, or nil if it leaves a part out.
func projected(p *rel.Project, key []rel.Expr) (out []rel.Expr) {
	for _, part := range key {
		i := slices.IndexFunc(p.Exprs, func(e rel.Expr) bool { return rel.Same(e, part) })
		if i < 0 {
			return nil
		}
		out = append(out, p.Out[i])
	}
	return out
}

// firstOfEach returns the partitioning of a ROW_NUMBER that f wants to be 1, or nil.
func firstOfEach(f *rel.Filter) []rel.Expr {
	for _, condition := range f.Conditions {
		call, ok := condition.(*rel.Call)
		if !ok || call.Name != "=" && call.Name != "<=" {
			continue
		}
		if one, ok := call.Args[1].(*rel.Const); ok && one.Value.String() == "1" {
			if partition := numberedBy(f.Input, call.Args[0]); partition != nil {
				return partition
			}
		}
	}
	return nil
}

// numberedBy returns, over n's columns, the partitioning of the ROW_NUMBER that is n's column number, or nil.
func numberedBy(n rel.Node, number rel.Expr) []rel.Expr {
	switch n := n.(type) {
	case *rel.Window:
		if i := slices.Index(rel.Exprs(n.Out), number); i >= 0 && n.Funcs[i].Name == "ROW_NUMBER" {
			return n.PartitionBy
		}
		return numberedBy(n.Input, number)
	case *rel.Project:
		if i := slices.Index(rel.Exprs(n.Out), number); i >= 0 {
			return projected(n, numberedBy(n.Input, n.Exprs[i]))
		}
	}
	return nil
}
