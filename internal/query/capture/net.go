package capture

import (
	"encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/firnlib/firn/internal/base/value"
	"github.com/firnlib/firn/internal/query/rel"
)

const rowIDName = "METADATA$ROW_ID"

// The actions, as METADATA$ACTION spells them.
const (
	Insert = "INSERT"
	Delete = "DELETE"
)

// MetadataNames are the columns that follow those of the source.
var MetadataNames = []string{"METADATA$ACTION", "METADATA$ISUPDATE", rowIDName}

var (
	actionType = value.TextType(6)
	flagType   = value.Boolean.Type()
	rowIDType  = value.TextType(40)
)

// withMetadata returns source's columns of rows, followed by the metadata.
func withMetadata(source rel.Relation, rows identified, action, isUpdate rel.Expr) rel.Relation {
	exprs := []rel.Expr{action, isUpdate, &rel.Call{Name: rowIDName, Result: rowIDType, Args: []rel.Expr{rows.id}, Kernel: spellIDs}}
	metadata := make([]*rel.Column, len(exprs))
	for i, e := range exprs {
		metadata[i] = rel.NewColumn(MetadataNames[i], e.Type())
	}
	return rel.Relation{
		Node:    rel.Extend(rows.Node, metadata, exprs),
		Columns: slices.Concat(source.Columns, metadata),
		Names:   slices.Concat(source.Names, MetadataNames),
	}
}

// spellIDs writes row ids as 40 hex digits. The last 16 are the id times an odd number, so no two are alike.
func spellIDs(_ *rel.Exec, args []*value.Vector, n int) (*value.Vector, error) {
	data := make([]byte, 0, 40*n)
	ends := make([]uint32, n+1)
	var raw [24]byte
	for i := range n {
		id := uint64(args[0].Int(i))
		binary.BigEndian.PutUint64(raw[0:], value.Mix(1, id))
		binary.BigEndian.PutUint64(raw[8:], value.Mix(2, id))
		binary.BigEndian.PutUint64(raw[16:], id*0x9e3779b97f4a7c15)
		data = hex.AppendEncode(data, raw[4:])
		ends[i+1] = uint32(len(data))
	}
	return value.FromBytes(rowIDType, data, ends, nil), nil
}

// inserts reports each of rows as a plain insert.
func inserts(source rel.Relation, rows identified) rel.Relation {
	return withMetadata(source, rows, rel.NewConst(value.NewText(Insert), actionType), rel.NewConst(value.NewBool(false), flagType))
}

// net reports the difference between the rows that left a view and those that
// entered it. A row id in both is an update, or nothing if its values are equal.
func net(source rel.Relation, estimate func(*rel.Exec) int, deleted, inserted identified) rel.Relation {
	id := rel.NewColumn(rowIDName, rel.Word)
	action := rel.NewColumn("ACTION", actionType)
	isUpdate := rel.NewColumn("ISUPDATE", flagType)
	out := append(slices.Clip(source.Columns), id, action, isUpdate)
	produce := func(x *rel.Exec, emit rel.Emit) error {
		ids := value.NewKeySet(estimate(x))
		before, err := imagesOf(x, deleted, source.Columns, ids)
		if err != nil {
			return err
		}
		after, err := imagesOf(x, inserted, source.Columns, ids)
		if err != nil {
			return err
		}
		if err := before.differing(after, Delete, out).EmitTo(emit); err != nil {
			return err
		}
		return after.differing(before, Insert, out).EmitTo(emit)
	}
	node := &rel.Source{Out: out, Estimate: estimate, Name: "a stream", Produce: produce}
	return withMetadata(source, identified{node, id}, action, isUpdate)
}

// images are rows of a view at one moment.
type images struct {
	*rel.Batch         // the view's columns, then the row id
	numbers    []int32 // by row, its id's number
	first      []int32 // by number, the first row with that id, plus one
}

func imagesOf(x *rel.Exec, rows identified, columns []*rel.Column, ids *value.KeySet) (images, error) {
	columns = append(slices.Clip(columns), rows.id)
	batches, err := rel.Batches(x, rel.Optimize(rows.Node, columns), rel.Hint{})
	m := images{Batch: rel.Merged(columns, batches)}
	m.numbers = ids.Add(m.Vectors[len(columns)-1:], m.Len, nil)
	m.first = make([]int32, ids.Len())
	for row, number := range slices.Backward(m.numbers) {
		m.first[number] = int32(row) + 1
	}
	return m, err
}

// differing returns, as the columns out, each row of m that other lacks or has with other values.
func (m images) differing(other images, action string, out []*rel.Column) *rel.Batch {
	var rows []int32
	isUpdate := value.NewVector(flagType, m.Len)
	for row, number := range m.numbers {
		match := -1
		if int(number) < len(other.first) {
			match = int(other.first[number]) - 1
		}
		if int(m.first[number])-1 == row && (match < 0 || !value.IdenticalRows(m.Vectors, row, other.Vectors, match)) {
			rows = append(rows, int32(row))
			isUpdate.Append(value.NewBool(match >= 0))
		}
	}
	vectors := append(m.Gather(rows).Vectors, value.Constant(actionType, value.NewText(action), len(rows)), isUpdate)
	return &rel.Batch{Len: len(rows), Columns: out, Vectors: vectors}
}
