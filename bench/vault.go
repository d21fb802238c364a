package bench

import (
	"context"
	"slices"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/vault"
)

// RunVault deploys a model on a new account, and runs its [VaultWorkload].
func RunVault(ctx context.Context, model vault.Model, feed Feed) (*Report, error) {
	account := firn.New()
	defer account.Close()
	if _, err := vault.Deploy(ctx, account, model); err != nil {
		return nil, err
	}
	return Run(ctx, account, VaultWorkload(account, model, feed))
}

// VaultWorkload returns the workload that feeds every source for which a model, deployed
// on account, makes a table. The business keys of its hubs are a source's key.
func VaultWorkload(account *firn.Account, model vault.Model, feed Feed) Workload {
	w := Workload{Name: model.Name, Feed: feed}
	if !model.Schedule.IsZero() {
		first := model.Schedule.Next(account.Now())
		w.Interval = model.Schedule.Next(first).Sub(first)
	}
	for _, source := range model.Sources {
		if source.From == "" {
			w.Targets = append(w.Targets, targetOf(model, source))
		}
	}
	return w
}

func targetOf(model vault.Model, source vault.Source) Target {
	t := Target{Table: ident.Quote(ident.Normalize(source.Name))}
	lands := func(name string) bool { _, err := store.ColumnIndex(source.Columns, name); return err == nil }
	for _, hub := range model.Hubs {
		key := hub.Key
		for name, own := range source.Keys {
			if ident.Normalize(name) == ident.Normalize(hub.Name) {
				key = own
			}
		}
		t.Key = append(t.Key, slices.DeleteFunc(slices.Clone(key), func(name string) bool { return !lands(name) })...)
	}
	t.Sequence = slices.DeleteFunc([]string{source.Sequence, source.LoadTime, source.AppliedTime}, func(name string) bool { return !lands(name) })
	t.keyIsDerived = len(t.Key) == 0
	return t
}
