// Command scd2 keeps the history of a table as a slowly changing dimension of type 2, with no SQL.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
)

// A Customer is a row of the source.
type Customer struct {
	ID   int
	Tier string
}

// A Version is what a customer was for some time.
type Version struct {
	Customer
	ValidFrom time.Time
	ValidTo   *time.Time // nil while it is current
}

// track returns the body of a task that closes the versions that have ended, and opens the new ones.
func track(history storage.TableOf[Version]) func(*storage.Tx, stream.ChangesOf[Customer]) error {
	return func(tx *storage.Tx, changes stream.ChangesOf[Customer]) error {
		now := tx.Now()
		for _, old := range changes.Before() {
			current := storage.Equal("ID", old.ID).And("ValidTo", nil)
			if _, err := history.Update(tx, current, func(v *Version) { v.ValidTo = &now }); err != nil {
				return err
			}
		}
		for _, customer := range changes.After() {
			if err := history.Insert(tx, Version{Customer: customer, ValidFrom: now}); err != nil {
				return err
			}
		}
		return nil
	}
}

func main() {
	ctx := context.Background()
	account := firn.New()
	defer account.Close()
	customers := must(firn.CreateTableOf[Customer](account, "customers"))
	history := must(firn.CreateTableOf[Version](account, "history"))
	must(firn.OnChange(account, "track", customers, track(history)))

	// day changes the source, and lets a day pass.
	day := func(change func(*storage.Tx) error) {
		check(account.Update(ctx, change))
		check(account.Advance(ctx, 24*time.Hour))
	}
	day(func(tx *storage.Tx) error {
		return customers.Insert(tx, Customer{1, "basic"}, Customer{2, "basic"})
	})
	day(func(tx *storage.Tx) error {
		_, err := customers.Update(tx, storage.Equal("ID", 1), func(c *Customer) { c.Tier = "gold" })
		return err
	})
	day(func(tx *storage.Tx) error {
		_, err := customers.Delete(tx, storage.Equal("ID", 2))
		return err
	})

	check(account.View(ctx, func(tx *storage.Tx) error {
		versions, err := history.Find(tx, storage.All)
		for _, v := range versions {
			until := "now"
			if v.ValidTo != nil {
				until = v.ValidTo.UTC().Format(time.DateOnly)
			}
			fmt.Println("customer", v.ID, "is", v.Tier, "from", v.ValidFrom.UTC().Format(time.DateOnly), "until", until)
		}
		return err
	}))
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
