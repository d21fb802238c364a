// Package immutable has an ordered map that is a value: a change returns a new
// map, which shares all but one path of its tree with the old. Keeping a map is
// all it takes to keep a version, and needs no lock.
package immutable

import (
	"cmp"
	"iter"
)

// A Map is an AVL tree. The zero Map is empty.
type Map[K cmp.Ordered, V any] struct{ root *node[K, V] }

type node[K cmp.Ordered, V any] struct {
	key         K
	value       V
	left, right *node[K, V]
	height      int8
}

// Empty reports whether m has no entry.
func (m Map[K, V]) Empty() bool { return m.root == nil }

// Get returns the value at key.
func (m Map[K, V]) Get(key K) (value V, ok bool) {
	for n := m.root; n != nil; {
		switch {
		case key == n.key:
			return n.value, true
		case key < n.key:
			n = n.left
		default:
			n = n.right
		}
	}
	return value, false
}

// Last returns the last entry that passes test, which must pass a prefix of the entries.
func (m Map[K, V]) Last(test func(K, V) bool) (value V, ok bool) {
	for n := m.root; n != nil; {
		if test(n.key, n.value) {
			value = n.value
			ok = true
			n = n.right
		} else {
			n = n.left
		}
	}
	return value, ok
}

// Set returns m with value at key.
func (m Map[K, V]) Set(key K, value V) Map[K, V] { return Map[K, V]{m.root.set(key, value)} }

// Delete returns m without key.
func (m Map[K, V]) Delete(key K) Map[K, V] { return Map[K, V]{m.root.delete(key)} }

// All yields the entries in order of key.
func (m Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.root.walk(nil, yield) }
}

// From yields the entries at or after key, in order.
func (m Map[K, V]) From(key K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.root.walk(&key, yield) }
}

func (n *node[K, V]) walk(from *K, yield func(K, V) bool) bool {
	if n == nil {
		return true
	}
	if from != nil && n.key < *from {
		return n.right.walk(from, yield)
	}
	return n.left.walk(from, yield) && yield(n.key, n.value) && n.right.walk(nil, yield)
}

func (n *node[K, V]) set(key K, value V) *node[K, V] {
	switch {
	case n == nil:
		return &node[K, V]{key: key, value: value, height: 1}
	case key == n.key:
		return &node[K, V]{key, value, n.left, n.right, n.height}
	case key < n.key:
		return n.balanced(n.left.set(key, value), n.right)
	}
	return n.balanced(n.left, n.right.set(key, value))
}

func (n *node[K, V]) delete(key K) *node[K, V] {
	switch {
	case n == nil:
		return nil
	case key < n.key:
		return n.balanced(n.left.delete(key), n.right)
	case key > n.key:
		return n.balanced(n.left, n.right.delete(key))
	case n.right == nil:
		return n.left
	}
	next := n.right
	for next.left != nil {
		next = next.left
	}
	return next.balanced(n.left, n.right.delete(next.key))
}

// balanced returns n's entry over subtrees whose heights differ by at most two.
func (n *node[K, V]) balanced(l, r *node[K, V]) *node[K, V] {
	switch lean := l.depth() - r.depth(); {
	case lean > 1 && l.left.depth() >= l.right.depth():
		return l.over(l.left, n.over(l.right, r))
	case lean > 1:
		return l.right.over(l.over(l.left, l.right.left), n.over(l.right.right, r))
	case lean < -1 && r.right.depth() >= r.left.depth():
		return r.over(n.over(l, r.left), r.right)
	case lean < -1:
		return r.left.over(n.over(l, r.left.left), r.over(r.left.right, r.right))
	}
	return n.over(l, r)
}

func (n *node[K, V]) over(l, r *node[K, V]) *node[K, V] {
	return &node[K, V]{n.key, n.value, l, r, max(l.depth(), r.depth()) + 1}
}

func (n *node[K, V]) depth() int8 {
	if n == nil {
		return 0
	}
	return n.height
}
