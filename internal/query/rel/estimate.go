package rel

import "slices"

// estimate guesses how many rows n gives, without running it.
func estimate(x *Exec, n Node) (rows int) {
	switch n := n.(type) {
	case *Scan:
		if set, err := n.open(x); err == nil {
			return set.Len()
		}
	case *Source:
		if n.Estimate != nil {
			return n.Estimate(x)
		}
		return n.Rows
	case *Limit:
		if n.Count >= 0 {
			return min(n.Count, estimate(x, n.Input))
		}
	case *Aggregate:
		if len(n.Keys) == 0 {
			return 1
		}
	case *Filter:
		rows = estimate(x, n.Input)
		for _, condition := range n.Conditions {
			if sub, ok := condition.(*Subquery); ok && sub.semi != nil {
				rows = min(rows, estimate(x, sub.semi.build))
			} else if call, ok := condition.(*Call); ok && (call.Name == "=" || call.Name == "IN") {
				rows = rows/16 + 1
			}
		}
		return rows
	case *Join:
		left := estimate(x, n.Left)
		right := estimate(x, n.Right)
		switch {
		case n.Kind == LeftJoin:
			return left
		case n.Kind == InnerJoin && len(n.keys.left) > 0:
			return min(left, right)
		}
		return max(left, right)
	}
	for _, input := range Inputs(n) {
		rows += estimate(x, input)
	}
	return rows
}

// indexed reports whether a hint about exprs reaches a table's index in n.
func indexed(n Node, exprs []Expr) bool {
	return slices.ContainsFunc(exprs, func(e Expr) bool { return reachesIndex(n, plain(e)) })
}

func reachesIndex(n Node, c *Column) bool {
	below := func(input Node, out []*Column, exprs []Expr) bool {
		i := slices.Index(out, c)
		return i >= 0 && reachesIndex(input, plain(exprs[i]))
	}
	switch n := n.(type) {
	case *Scan:
		return slices.Contains(n.Out, c) && (n.Rows == nil || n.Rows.Indexed)
	case *Filter:
		return reachesIndex(n.Input, c)
	case *Sort:
		return reachesIndex(n.Input, c)
	case *Project:
		if i := slices.Index(n.Out, c); i >= 0 && plain(n.Exprs[i]) == nil {
			return computedReachesIndex(n, c)
		}
		return below(n.Input, n.Out, n.Exprs)
	case *Aggregate:
		return below(n.Input, n.KeyOut, n.Keys)
	case *Window:
		return slices.Contains(n.PartitionBy, Expr(c)) && reachesIndex(n.Input, c)
	case *Join:
		return n.Kind != FullJoin && reachesIndex(n.Left, c) || n.Kind == InnerJoin && reachesIndex(n.Right, c)
	case *Union:
		for i, input := range n.Inputs {
			if below(input, n.Out, Exprs(n.From[i])) {
				return true
			}
		}
	}
	return false
}
