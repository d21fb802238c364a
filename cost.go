package firn

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/firnlib/firn/internal/sql/exec"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/task"
)

// Credits are what an account's compute has cost since it was made, were every
// warehouse to be suspended now. They model Snowflake's billing rules; how long
// work takes is yours to say, with [Account.SetTaskDuration].
type Credits struct {
	Total      float64
	Serverless float64            // the part of Total that no warehouse has
	Warehouses []WarehouseCredits // those that have run, by name
	Tasks      []TaskCredits      // by name and warehouse; they add up to Total
}

// WarehouseCredits are what one warehouse has cost.
type WarehouseCredits struct {
	Name, Size string
	Resumes    int
	Credits    float64
}

// TaskCredits are a task's part of the bill of one warehouse, or its serverless bill.
type TaskCredits struct {
	// Name is the full name of a task or a dynamic table, or "" for all other statements.
	Name      string
	Warehouse string // "" if serverless
	Runs      int    // not counting skipped ones
	// Credits pay for the time that it ran, split evenly with what else was running, and for Idle.
	Credits float64
	// Idle is its part, by number of runs, of the time that the warehouse was billed and had no work.
	Idle float64
}

// SetTaskDuration has each run of t take d longer: it holds its warehouse, or its
// serverless compute, for d and then runs its body. A skipped run takes no time.
func (a *Account) SetTaskDuration(t task.Task, d time.Duration) error {
	return a.Update(context.Background(), func(tx *storage.Tx) error { return exec.SetTaskDuration(tx, t, d) })
}

// Credits returns the bill so far. It fails with [ErrUnsupported] if a warehouse has run whose price is not modelled.
func (a *Account) Credits() (c Credits, err error) {
	bills, serverless, err := a.engine.Meter.PricedBills()
	for _, bill := range bills {
		c.Warehouses = append(c.Warehouses, WarehouseCredits{bill.Name, bill.Size, bill.Runs, bill.Credits})
		for name, s := range bill.Shares {
			c.Tasks = append(c.Tasks, TaskCredits{name, bill.Name, s.Runs, s.Busy + s.Idle, s.Idle})
		}
		c.Total += bill.Credits
	}
	for name, u := range serverless {
		c.Tasks = append(c.Tasks, TaskCredits{Name: name, Runs: u.Runs, Credits: u.Credits})
	}
	slices.SortStableFunc(c.Tasks, func(a, b TaskCredits) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Warehouse, b.Warehouse))
	})
	for _, t := range c.Tasks {
		if t.Warehouse == "" {
			c.Serverless += t.Credits
		}
	}
	c.Total += c.Serverless
	return c, err
}
