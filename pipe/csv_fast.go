package pipe

// parsePlain is parseRecord for the commonest record: one-byte delimiters, and no
// quote or escape. At any other it adds nothing, and reports false.
func (p *csvParser) parsePlain(r *Rows, at int) (next int, ok bool) {
	if len(p.field) != 1 || p.record != "\n" || p.TrimSpace {
		return 0, false
	}
	text := r.text
	spans := r.spans
	from := at
	delimiter := p.field[0]
	for i := at; i < len(text); i++ {
		c := text[i]
		if !p.stops[c] {
			continue
		}
		s := span{from: uint32(from), to: uint32(i)}
		if from == i && !p.KeepEmpty {
			s.flags = spanNull
		}
		for _, null := range p.nulls {
			if text[from:i] == null {
				s.flags = spanNull
			}
		}
		spans = append(spans, s)
		from = i + 1
		if c == delimiter {
			continue
		}
		n := p.recordEnd(text[i:])
		if n == 0 {
			break
		}
		r.records = append(r.records, record{at: int32(at), first: int32(len(r.spans)), fields: int32(len(spans) - len(r.spans)), number: int32(len(r.records))})
		r.spans = spans
		return i + n, true
	}
	return 0, false
}
