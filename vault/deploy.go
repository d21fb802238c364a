package vault

import (
	"context"
	"fmt"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/vault/internal/layout"
	"github.com/firnlib/firn/vault/internal/migrate"
	"github.com/firnlib/firn/vault/internal/native"
	"github.com/firnlib/firn/vault/internal/sqlgen"
	"github.com/firnlib/firn/vault/internal/sqltext"
)

// Deploy creates m in the current schema of an account, with loaders written in Go,
// and starts its tasks. Rows that its sources hold already are loaded at once. If
// anything fails, nothing has changed. The loaders read their sources with the
// parameters that the account's session has now.
//
// If a model of the same name is there, Deploy changes it into m. It keeps every
// stored row and every unread change, and refuses what would alter a stored hash.
func Deploy(ctx context.Context, account *firn.Account, m Model) (*Vault, error) {
	l, err := m.compile()
	if err != nil {
		return nil, err
	}
	if err := account.Define(ctx, func(d *firn.DDL) error { return deployNative(d, l) }); err != nil {
		return nil, err
	}
	return &Vault{l}, nil
}

func deployNative(d *firn.DDL, l *layout.Vault) error {
	if err := d.Exec(migrate.CreateManifest(l)); err != nil {
		return err
	}
	manifest, err := d.Table(ident.Quote(l.ManifestTable()))
	if err != nil {
		return err
	}
	home := catalog.Get(d.Tx(), store.ID(manifest)).Parent
	old, err := migrate.Read(l, func(query string) ([][]string, error) { return selectTexts(d, query) })
	if err != nil {
		return err
	}
	steps, err := migrate.Steps(l, old, true)
	if err != nil {
		return err
	}
	if l.Warehouse != "" { // a task in Go takes the session's
		if err := d.Exec("USE WAREHOUSE " + ident.Quote(l.Warehouse)); err != nil {
			return err
		}
	}
	loaders := map[*layout.Table]*native.Loader{}
	for _, t := range l.Tables {
		loaders[t] = native.NewLoader(l, t)
	}
	for _, s := range steps {
		if err := takeNative(d, home, loaders, s); err != nil {
			return s.Failed(err)
		}
	}
	return nil
}

// takeNative takes a step in Go if it has a native form, and else in SQL.
func takeNative(d *firn.DDL, home store.ID, loaders map[*layout.Table]*native.Loader, s migrate.Step) error {
	switch {
	case s.Stage != nil:
		if err := d.Exec(sqlgen.CreateView("CREATE", s.Name, sqlgen.InputsQuery(s.Stage))); err != nil {
			return err
		}
		return native.FinishStage(d.Tx(), home, s.Name, s.Stage)
	case s.Task != nil:
		_, err := d.CreateTask(ident.Quote(s.Task.Name), loaders[s.Task.Loads].Task(s.Task.When))
		return err
	case s.Loads != nil:
		return loaders[s.Loads].Load(d.Tx(), home)
	}
	return d.Exec(s.SQL)
}

func selectTexts(d *firn.DDL, query string) ([][]string, error) {
	view, err := d.Select(query)
	if err != nil {
		return nil, err
	}
	_, rows, err := view.Read(d.Tx())
	texts := make([][]string, len(rows))
	for i, row := range rows {
		texts[i] = sqltext.Each(row, func(cell any) string { return fmt.Sprint(cell) })
	}
	return texts, err
}
