package storage_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/firnlib/firn/storage"
)

func Example() {
	tx := storage.New().Begin(context.Background())
	defer tx.Rollback()
	stock, err := tx.CreateTable("STOCK", storage.Col("item", storage.Varchar(10)), storage.Col("qty", storage.Int))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tx.Insert(stock, storage.Row{"bolt", 5}, storage.Row{"nut", 7}))
	fmt.Println(tx.Update(stock, storage.Equal("item", "bolt"), func(r storage.Row) { r[1] = 6 }))
	fmt.Println(tx.Insert(stock, storage.Row{"pin", "many"}))

	rows, err := tx.Read(stock)
	fmt.Println(slices.Collect(rows.Rows()), err)
	// Output:
	// <nil>
	// 1 <nil>
	// 100038 (22018): Numeric value 'many' is not recognized (in STOCK, column QTY, row 1)
	// [[nut 7] [bolt 6]] <nil>
}
