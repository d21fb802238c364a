package stream_test

import (
	"context"
	"fmt"
	"log"

	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

func Example() {
	store := storage.New()
	var (
		stock storage.Table
		low   stream.Stream
	)
	steps := []func(*storage.Tx) error{
		func(tx *storage.Tx) (err error) {
			stock, err = tx.CreateTable("STOCK", storage.Col("item", storage.Text), storage.Col("qty", storage.Int))
			return err
		},
		func(tx *storage.Tx) (err error) {
			few := func(r storage.Row) bool { return r[0].(int64) < 10 }
			low, err = stream.Create(tx, "LOW_STOCK", stream.From(stock).Where(few, "qty"), stream.Options{})
			return err
		},
		func(tx *storage.Tx) error { return tx.Insert(stock, storage.Row{"bolt", 5}, storage.Row{"nut", 70}) },
		func(tx *storage.Tx) error {
			changes, err := low.Consume(tx) // the offset moves when tx commits
			if err != nil {
				return err
			}
			for c := range changes.All() {
				fmt.Println(c.Action, c.Row)
			}
			return nil
		},
	}
	for _, step := range steps {
		if err := store.Update(context.Background(), step); err != nil {
			log.Fatal(err)
		}
	}
	// Output: INSERT [bolt 5]
}
