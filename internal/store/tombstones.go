package store

// tombstones is an immutable set of a segment's addresses: a tree of bitmap
// pages, so that marking a row dead copies one path. The zero value is empty.
type tombstones struct {
	root   *tombstoneNode
	levels int // of inner nodes above the pages
	count  int
}

const (
	pageBits   = 9 // a page covers 512 addresses
	fanoutBits = 4 // so one node covers a block
	fanout     = 1 << fanoutBits
)

type tombstoneNode struct {
	page     [1 << pageBits / 64]uint64
	children *[fanout]*tombstoneNode
}

func childIndex(a address, level int) int {
	return int(uint64(a) >> (pageBits + (level-1)*fanoutBits) % fanout)
}

// node returns the node at level that covers a, or nil if nothing under it is dead.
func (t tombstones) node(a address, level int) *tombstoneNode {
	if uint64(a)>>(pageBits+t.levels*fanoutBits) != 0 {
		return nil
	}
	n := t.root
	for l := t.levels; l > level && n != nil; l-- {
		n = n.children[childIndex(a, l)]
	}
	return n
}

func (t tombstones) has(a address) bool {
	n := t.node(a, 0)
	return n != nil && n.page[a/64%address(len(n.page))]&(1<<(a%64)) != 0
}

// touches reports whether any row of the given block is dead.
func (t tombstones) touches(block int) bool { return t.node(addressOf(block, 0), 1) != nil }

// with returns t with sorted added, none of which it may have already.
func (t tombstones) with(sorted []address) tombstones {
	for t.levels == 0 || uint64(sorted[len(sorted)-1])>>(pageBits+t.levels*fanoutBits) != 0 {
		t.levels++
		if t.root != nil {
			t.root = &tombstoneNode{children: &[fanout]*tombstoneNode{t.root}}
		}
	}
	return tombstones{t.root.with(sorted, t.levels), t.levels, t.count + len(sorted)}
}

func (n *tombstoneNode) with(sorted []address, level int) *tombstoneNode {
	next := new(tombstoneNode)
	if level == 0 {
		if n != nil {
			next.page = n.page
		}
		for _, a := range sorted {
			next.page[a/64%address(len(next.page))] |= 1 << (a % 64)
		}
		return next
	}
	next.children = new([fanout]*tombstoneNode)
	if n != nil {
		*next.children = *n.children
	}
	for len(sorted) > 0 {
		i := childIndex(sorted[0], level)
		run := 1
		for run < len(sorted) && childIndex(sorted[run], level) == i {
			run++
		}
		next.children[i] = next.children[i].with(sorted[:run], level-1)
		sorted = sorted[run:]
	}
	return next
}
