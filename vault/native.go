package vault

import (
	"context"
	"fmt"
	"time"

	"github.com/firnlib/firn"
	"github.com/firnlib/firn/internal/base/fault"
	"github.com/firnlib/firn/internal/base/ident"
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/catalog"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
	"github.com/firnlib/firn/stream"
	"github.com/firnlib/firn/task"
)

// Deploy creates m in the current schema of an account, with loaders written in Go,
// and starts its tasks. Rows that its sources hold already are loaded at once. If
// anything fails, nothing has changed. The loaders read their sources as the account's
// session would now, so they fail in a clone of their schema, or once it is renamed.
//
// If a model of the same name is there, Deploy changes it into m. It keeps every
// stored row and every unread change, and refuses what would alter a stored hash.
func Deploy(ctx context.Context, account *firn.Account, m Model) (*Vault, error) {
	l, err := compile(m, nil)
	if err != nil {
		return nil, err
	}
	err = account.Define(ctx, func(d *firn.DDL) error {
		old, home, err := l.readManifest(d)
		if err != nil {
			return err
		}
		steps, err := l.migrate(old, true)
		if err == nil && l.warehouse != "" { // a task in Go takes the session's
			err = d.Exec("USE WAREHOUSE " + ident.Quote(l.warehouse))
		}
		if err != nil {
			return err
		}
		for _, s := range steps {
			if err := l.take(d, home, s); err != nil {
				return s.failed(err)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &Vault{l}, nil
}

// readManifest returns what is deployed under l's name, and the schema that it is in.
func (l *layout) readManifest(d *firn.DDL) (manifest, schema, error) {
	if err := d.Exec(l.manifestSQL()); err != nil {
		return nil, schema{}, err
	}
	handle, err := d.Table(ident.Quote(l.manifestTable()))
	if err != nil {
		return nil, schema{}, err
	}
	_, rows, err := stream.From(handle).Select(namesOf(manifestColumns)...).Read(d.Tx())
	m := manifest{}
	for _, row := range rows {
		m[entry{fmt.Sprint(row[0]), fmt.Sprint(row[1]), fmt.Sprint(row[2])}] = fmt.Sprint(row[3])
	}
	return m, schema{d.Tx(), catalog.Get(d.Tx(), store.ID(handle)).Parent}, err
}

func (l *layout) take(d *firn.DDL, home schema, s step) error {
	switch {
	case s.stage != nil:
		// SQL finds the source, so that its name and its policies count as they do in a view.
		inputs, err := d.Select(s.stage.inputsSQL())
		if err == nil {
			view := s.stage.nativeView(inputs)
			private.Of(&view).Text = viewSQL("CREATE", s.stage.view(), s.stage.querySQL())
			_, err = d.CreateView(ident.Quote(s.name), view)
		}
		return err
	case s.task != nil:
		_, err := d.CreateTask(ident.Quote(s.task.name), l.nativeTask(home.id, s.task.loads, s.task.when))
		return err
	case s.loads != nil:
		return home.load(s.loads)
	}
	return d.Exec(s.sql)
}

func (l *layout) nativeTask(home store.ID, t *table, when []string) task.Spec {
	spec := task.Spec{
		Schedule: l.schedule, Serverless: l.warehouse == "",
		WhenRun: func(r *task.Run, tx *storage.Tx) (bool, error) {
			if private.Of(r.Definition()).Schema != home { // its staging views would read the original's sources
				return false, fault.Unsupported("a clone of a vault's loaders in Go; fork the account, or use DeploySQL")
			}
			return schema{tx, home}.hasData(when)
		},
		Run: func(r *task.Run) error {
			return r.Update(func(tx *storage.Tx) error { return schema{tx, home}.load(t) })
		},
	}
	if spec.Serverless && l.schedule.IsZero() {
		spec.TargetCompletion = time.Minute
	}
	return spec
}
