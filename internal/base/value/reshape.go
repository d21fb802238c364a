package value

// As returns v's rows under type t, which must be alike v's and hold them all.
func (v *Vector) As(t Type) *Vector {
	if v.typ == t {
		return v
	}
	if v.typ.Kind == Null {
		return Constant(t, Value{}, v.n)
	}
	w := *v
	w.typ = t
	return &w
}

// Slice returns rows from to to-1, sharing v's memory.
func (v *Vector) Slice(from, to int) *Vector {
	if from == 0 && to == v.n {
		return v
	}
	w := *v
	w.n = to - from
	if v.IsConstant() {
		return &w
	}
	if v.nulls != nil {
		w.nulls = v.nulls[from:to]
	}
	if v.hi != nil {
		w.hi = v.hi[from:to]
	}
	if v.ends != nil {
		w.ends = v.ends[from : to+1]
	} else {
		w.lo = v.lo[from:to]
	}
	return &w
}

// Gather returns a vector of the given rows of v. A negative row gives NULL.
func (v *Vector) Gather(rows []int32) *Vector {
	var signs int32
	for _, r := range rows {
		signs |= r
	}
	padded := signs < 0
	switch {
	case v.IsConstant() && !padded:
		w := *v
		w.n = len(rows)
		return &w
	case v.IsNarrow() && v.nulls == nil && !padded:
		words := make([]int64, len(rows))
		for i, r := range rows {
			words[i] = v.lo[r]
		}
		return FromWords(v.typ, words, nil)
	}
	w := NewVector(v.typ, len(rows))
	if v.ends != nil {
		size := 0
		for _, r := range rows {
			if r >= 0 {
				size += len(v.Text(int(r)))
			}
		}
		w.Grow(size)
	}
	for _, r := range rows {
		if r < 0 {
			w.AppendNull()
		} else {
			w.AppendRow(v, int(r))
		}
	}
	return w
}

// Concat returns the rows of parts, whose types must be alike t, in one vector.
func Concat(t Type, parts ...*Vector) *Vector {
	if len(parts) == 1 {
		return parts[0].As(t)
	}
	rows := 0
	size := 0
	constant := len(parts) > 0
	for _, p := range parts {
		rows += p.n
		size += p.dataSize()
		constant = constant && p.IsConstant() && p.Get(0) == parts[0].Get(0)
	}
	if constant {
		return Constant(t, parts[0].Get(0), rows)
	}
	v := NewVector(t, rows)
	v.Grow(size)
	for _, p := range parts {
		v.appendAll(p)
	}
	return v
}

func (v *Vector) appendAll(p *Vector) {
	if p.IsConstant() || p.nulls != nil || p.hi != nil || v.nulls != nil || v.hi != nil {
		for i := range p.n {
			v.AppendRow(p, i)
		}
		return
	}
	v.n += p.n
	if v.ends == nil {
		v.lo = append(v.lo, p.lo...)
		return
	}
	shift := uint32(len(v.data)) - p.ends[0]
	v.data = append(v.data, p.data[p.ends[0]:p.ends[p.n]]...)
	for _, end := range p.ends[1:] {
		v.ends = append(v.ends, end+shift)
	}
}
