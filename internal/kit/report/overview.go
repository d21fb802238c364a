package report

import (
	"slices"
	"strings"
)

// largeGraph is the number of objects over which a graph also gets an overview.
const largeGraph = 30

// overview returns g without its streams, its tables of bookkeeping, the views that nothing reads,
// and the tasks that check a vault and are in no trouble. Arrows that went through a stream go straight on.
func (g Graph) overview() Graph {
	children := make([][]int, len(g.nodes))
	for _, e := range g.edges {
		children[e.from] = append(children[e.from], e.to)
	}
	unread := make([]bool, len(g.nodes))
	isRead := func(i int) bool {
		return slices.ContainsFunc(children[i], func(child int) bool { return !unread[child] })
	}
	for changed := true; changed; {
		changed = false
		for i, n := range g.nodes {
			if n.kind == "view" && !n.dynamic && !unread[i] && !isRead(i) {
				unread[i], changed = true, true
			}
		}
	}

	var folded Graph
	index := map[int]int{}
	for i, n := range g.nodes {
		ownName := n.name[strings.LastIndex(n.name, ".")+1:]
		isBookkeeping := n.kind == "table" && strings.Contains(ownName, "$")
		isQuietCheck := n.kind == "task" && strings.HasSuffix(ownName, "_CHECK") && !n.failed && !n.suspended
		if n.kind != "stream" && !isQuietCheck && !isBookkeeping && !unread[i] {
			index[i] = len(folded.nodes)
			folded.nodes = append(folded.nodes, n)
		}
	}
	known := map[edge]bool{}
	for _, e := range g.edges {
		ends := []int{e.to}
		if g.nodes[e.to].kind == "stream" {
			ends = children[e.to]
		}
		for _, end := range ends {
			from, hasFrom := index[e.from]
			to, hasTo := index[end]
			arrow := edge{from, to, e.order}
			if hasFrom && hasTo && !known[arrow] {
				known[arrow] = true
				folded.edges = append(folded.edges, arrow)
			}
		}
	}
	// A loader that looks in its own target needs no arrow back from it.
	folded.edges = slices.DeleteFunc(folded.edges, func(e edge) bool {
		return folded.nodes[e.from].kind == "table" && known[edge{from: e.to, to: e.from}]
	})
	return folded
}
