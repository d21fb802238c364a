package rel

// Calls with effects, such as RANDOM and NEXTVAL, take turns batch by batch. So under them a plan's
// leaves give batches of one size, and how the rows lie in the table's blocks cannot change who draws what.

// rebatch runs produce, and passes its rows of columns on in batches of BatchRows.
func rebatch(columns []*Column, produce func(Emit) error, emit Emit) error {
	var held []*Batch
	room := BatchRows
	flush := func() error {
		all := held
		held, room = nil, BatchRows
		if len(all) == 1 {
			return emit(all[0])
		}
		return Merged(columns, all).EmitTo(emit)
	}
	err := produce(func(b *Batch) error {
		for from := 0; from < b.Len; {
			to := min(from+room, b.Len)
			held = append(held, b.Slice(from, to))
			room = room - (to - from)
			from = to
			if room == 0 {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}
