package pipe_test

import (
	"context"
	"fmt"
	"log"

	"github.com/firnlib/firn/pipe"
	"github.com/firnlib/firn/storage"
)

func Example() {
	ctx, store := context.Background(), storage.New()
	files := pipe.New(store)
	bucket, err := pipe.External("s3://lake/trees/")
	if err != nil {
		log.Fatal(err)
	}
	var trees storage.Table
	err = store.Update(ctx, func(tx *storage.Tx) (err error) {
		if trees, err = tx.CreateTable("trees", storage.Col("id", storage.Int), storage.Col("name", storage.Text)); err != nil {
			return err
		}
		load := pipe.Copy{Table: trees, From: bucket, Format: pipe.Format{SkipHeader: 1}}
		_, err = files.Create(tx, "landing", pipe.Spec{Copy: load, AutoIngest: true})
		return err
	})
	if err == nil {
		err = files.Put("s3://lake/trees/a.csv", []byte("id,name\n1,ash\n2,elm\n"))
	}
	if err == nil {
		err = store.Advance(ctx, pipe.Latency)
	}
	if err != nil {
		log.Fatal(err)
	}
	tx := store.Begin(ctx)
	defer tx.Rollback()
	for _, load := range pipe.History(tx, trees) {
		fmt.Println(load.File.Name(), load.Status, load.Loaded)
	}
	// Output: s3://lake/trees/a.csv LOADED 2
}
