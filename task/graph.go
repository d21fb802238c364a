package task

import (
	"cmp"
	"slices"
	"time"

	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/storage"
)

// A graph is a frozen version of a root and all below it. It never changes, so a run that has one keeps it.
type graph struct {
	nodes     []node // the root first; every parent before its children
	index     map[Task]int
	finalizer int  // 0 if there is none, or it is suspended
	branching bool // some started task's condition asks how others ended
	signature uint64
	frozen    time.Time
}

// A node's links leave out suspended children, which are no part of any run.
type node struct {
	*Definition
	parents, children []int
}

func (g *graph) root() *Definition { return g.nodes[0].Definition }

// freeze checks and copies the graph of root.
func freeze(tx *storage.Tx, root *Definition) (*graph, error) {
	members := walk(tx, root, func(d *Definition) []Task { return slices.Concat(d.below(), d.above()) })
	if len(members) > maxGraphTasks {
		return nil, fault.New(fault.ErrLimit, "The graph of task %s has more than %d tasks.", root.Name, maxGraphTasks)
	}
	ordered, err := inOrder(members)
	if err != nil {
		return nil, err
	}
	g := &graph{nodes: make([]node, len(ordered)), index: make(map[Task]int, len(ordered)), frozen: tx.Now()}
	for i, d := range ordered {
		g.nodes[i].Definition = d
		g.index[d.Task] = i
		g.signature += value.Mix(uint64(d.Task), d.revision)
		if i > 0 && !d.Started {
			continue
		}
		if d.Branching != 0 && len(d.After) == 0 {
			return nil, fault.Invalid("Only a child task can test the state of other tasks, and %s is not one.", d.Name)
		}
		g.branching = g.branching || d.Branching != 0
		if d.Finalize != 0 {
			g.finalizer = i
		}
		for _, t := range d.After {
			if p := g.index[t]; p == 0 || g.nodes[p].Started {
				g.nodes[i].parents = append(g.nodes[i].parents, p)
				g.nodes[p].children = append(g.nodes[p].children, i)
			}
		}
	}
	for _, n := range g.nodes {
		slices.SortFunc(n.children, func(a, b int) int { return cmp.Compare(g.nodes[a].Task, g.nodes[b].Task) })
	}
	return g, nil
}

// inOrder puts parents before children. members is a whole graph, and starts with a root.
func inOrder(members []*Definition) ([]*Definition, error) {
	byTask := make(map[Task]*Definition, len(members))
	waiting := make(map[Task]int, len(members))
	for i, d := range members {
		if i > 0 && d.IsRoot() {
			return nil, fault.Invalid("The graph has more than one root task: %s and %s.", members[0].Name, d.Name)
		}
		byTask[d.Task] = d
		waiting[d.Task] = len(d.above())
	}
	ordered := append(make([]*Definition, 0, len(members)), members[0])
	for i := 0; i < len(ordered); i++ {
		for _, t := range ordered[i].below() {
			waiting[t]--
			if waiting[t] == 0 {
				ordered = append(ordered, byTask[t])
			}
		}
	}
	blocked := func(t Task) bool { return waiting[t] > 0 }
	stuck := slices.IndexFunc(members, func(d *Definition) bool { return blocked(d.Task) })
	if stuck < 0 {
		return ordered, nil
	}
	// A blocked task has a blocked parent, so climbing for long enough ends inside a cycle.
	d := members[stuck]
	for range members {
		d = byTask[d.After[slices.IndexFunc(d.After, blocked)]]
	}
	return nil, fault.Invalid("Graph has at least one cycle containing task %s.", d.Name)
}

// ancestor returns the task above node i that passes test, or -1.
func (g *graph) ancestor(i int, test func(*Definition) bool) int {
	seen := make([]bool, len(g.nodes))
	for queue := []int{i}; len(queue) > 0; queue = queue[1:] {
		for _, t := range g.nodes[queue[0]].After {
			p := g.index[t]
			if test(g.nodes[p].Definition) {
				return p
			}
			if !seen[p] {
				seen[p] = true
				queue = append(queue, p)
			}
		}
	}
	return -1
}
