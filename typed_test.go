package firn_test

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/storage"
)

func ExampleColumnsOf() {
	type Order struct {
		OrderID  int
		HTTPCode sql.NullInt64
		Amount   float64 `firntype:"NUMBER(12,2)"`
		Shipped  *time.Time
		Tags     []string
		Note     string `firn:"-"`
	}
	columns, _ := firn.ColumnsOf[Order]()
	for _, c := range columns {
		fmt.Println(c.Name, c.Type, c.Required)
	}
	// Output:
	// ORDER_ID NUMBER(38,0) true
	// HTTP_CODE NUMBER(38,0) false
	// AMOUNT NUMBER(12,2) true
	// SHIPPED TIMESTAMP_LTZ(9) false
	// TAGS VARIANT false
}

func TestEveryKindOfFieldComesBack(t *testing.T) {
	type address struct{ City string }
	type row struct {
		OrderID int
		Code    sql.NullInt64
		Amount  float64 `firntype:"NUMBER(12,2)"`
		Paid    *bool
		Bytes   []byte
		Tags    []string
		Address address
	}
	a := firn.New()
	defer a.Close()
	table, err := firn.CreateTableOf[row](a, "t")
	require.NoError(t, err)
	paid := true
	rows := []row{{OrderID: 1}, {2, sql.NullInt64{Int64: 7, Valid: true}, 12.5, &paid, []byte{1}, []string{"a"}, address{"Oslo"}}}
	require.NoError(t, a.Update(t.Context(), func(tx *storage.Tx) error {
		require.NoError(t, table.Insert(tx, rows...))
		_, err := table.Update(tx, storage.Equal("OrderID", 2), func(r *row) { r.Bytes[0], r.Tags[0] = 2, "b" })
		require.NoError(t, err)
		rows[1].Bytes, rows[1].Tags = []byte{2}, []string{"b"}
		found, err := table.Find(tx, storage.All)
		assert.ElementsMatch(t, rows, found)
		return err
	}))
}

func TestBadStructsAreRefused(t *testing.T) {
	type badType struct {
		N int `firntype:"NUMBR"`
	}
	a := firn.New()
	defer a.Close()
	_, err := firn.CreateTableOf[badType](a, "t")
	assert.ErrorContains(t, err, "field N")
	_, err = firn.CreateTableOf[int](a, "t")
	assert.ErrorContains(t, err, "struct")
}
