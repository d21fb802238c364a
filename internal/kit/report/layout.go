package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mattn/go-runewidth"
)

// Sizes in the drawing, in pixels.
const (
	boxHeight, rowHeight = 24, 32
	columnGap, margin    = 48, 10
	letterWidth          = 6.7
	longestLabel         = 56
)

// A drawing is a graph laid out from left to right.
type drawing struct {
	Width, Height int
	Boxes         []box
	Arrows        []arrow
}

type box struct {
	X, Y, Width       int
	Label, Name, Kind string
	Suspended, Failed bool
}

type arrow struct {
	Path, Title string
	Order       bool
}

// depths returns each node's column: its longest path from a source, leaving out the edges that close a cycle.
func (g Graph) depths() (depth []int, parents [][]int) {
	children := make([][]int, len(g.nodes))
	for _, e := range g.edges {
		children[e.from] = append(children[e.from], e.to)
	}
	const unseen, open, done = 0, 1, 2
	state := make([]int, len(g.nodes))
	order := []int{}
	depth = make([]int, len(g.nodes))
	parents = make([][]int, len(g.nodes))
	var visit func(int)
	visit = func(i int) {
		state[i] = open
		for _, child := range children[i] {
			if state[child] != open {
				parents[child] = append(parents[child], i)
			}
			if state[child] == unseen {
				visit(child)
			}
		}
		state[i], order = done, append(order, i)
	}
	for i := range g.nodes {
		if state[i] == unseen {
			visit(i)
		}
	}
	for _, i := range slices.Backward(order) {
		for _, parent := range parents[i] {
			depth[i] = max(depth[i], depth[parent]+1)
		}
	}
	// What feeds only a late task stands next to it, not at the far left.
	for _, i := range order {
		if g.nodes[i].kind != "task" && len(children[i]) > 0 {
			nearest := slices.MinFunc(children[i], func(a, b int) int { return depth[a] - depth[b] })
			depth[i] = max(depth[i], depth[nearest]-1)
		}
	}
	return depth, parents
}

// layout puts each node as near to the height of those that feed it as its column has room for.
func (g Graph) layout() (d drawing) {
	depth, parents := g.depths()
	columns := make([][]int, slices.Max(append(depth, 0))+1)
	d.Boxes = make([]box, len(g.nodes))
	for i, n := range g.nodes {
		columns[depth[i]] = append(columns[depth[i]], i)
		d.Boxes[i] = box{Label: shorten(n.name), Name: n.label(), Kind: n.kind, Suspended: n.suspended, Failed: n.failed}
	}
	d.Width = margin
	wish := make([]int, len(g.nodes))
	for _, column := range columns {
		width := 0
		for _, i := range column {
			width = max(width, int(letterWidth*float64(runewidth.StringWidth(d.Boxes[i].Label)))+20)
			// A node follows what feeds it rows, if anything does.
			feeds := slices.DeleteFunc(slices.Clone(parents[i]), func(p int) bool { return g.nodes[p].kind == "task" && g.nodes[i].kind == "task" })
			if len(feeds) == 0 {
				feeds = parents[i]
			}
			for _, parent := range feeds {
				wish[i] += d.Boxes[parent].Y
			}
			wish[i] /= max(len(feeds), 1)
		}
		slices.SortStableFunc(column, func(a, b int) int { return cmp.Compare(wish[a], wish[b]) })
		free := margin
		for _, i := range column {
			b := &d.Boxes[i]
			b.X = d.Width
			b.Y = max(wish[i], free)
			b.Width = width
			free = b.Y + rowHeight
		}
		d.Width = d.Width + width + columnGap
		d.Height = max(d.Height, free)
	}
	for _, e := range g.edges {
		from, to := d.Boxes[e.from], d.Boxes[e.to]
		x1 := from.X + from.Width
		y1 := from.Y + boxHeight/2
		x2 := to.X
		y2 := to.Y + boxHeight/2
		path := fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, x1+columnGap/2, y1, x2-columnGap/2, y2, x2, y2)
		if x2-x1 > 2*columnGap || x2 < x1 { // it passes other columns, so it keeps to the gap between two rows
			lane := to.Y + boxHeight + (rowHeight-boxHeight)/2
			path = fmt.Sprintf("M%d %dC%d %d %d %d %d %dH%dC%d %d %d %d %d %d", x1, y1, x1+columnGap/2, y1, x1+columnGap/3, lane, x1+columnGap*2/3, lane,
				x2-columnGap*2/3, x2-columnGap/3, lane, x2-columnGap/2, y2, x2, y2)
		}
		d.Arrows = append(d.Arrows, arrow{path, from.Name + " → " + to.Name, e.order})
	}
	return d
}

func shorten(name string) string {
	if runes := []rune(name); len(runes) > longestLabel {
		return string(runes[:longestLabel/2-1]) + "…" + string(runes[len(runes)-longestLabel/2:])
	}
	return name
}
