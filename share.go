package firn

import (
	"slices"

	"github.com/firnlib/firn/internal/base/fault"
)

// Link lets accounts share with each other: each can then make a database from
// another's share, as in CREATE DATABASE d FROM SHARE provider.s. They are known
// by the names that [WithName] gave them, which must differ.
//
// A fork has no links, and keeps the shared rows as they were when it was made.
func Link(accounts ...*Account) error {
	if slices.Contains(accounts, nil) {
		return fault.Nil("Link", "accounts")
	}
	for i, a := range accounts {
		for _, other := range accounts[:i] {
			if name := a.engine.Config.Name; name == other.engine.Config.Name {
				return fault.New(ErrExists, "two accounts are named '%s': give each a name with WithName", name)
			}
		}
	}
	for _, consumer := range accounts {
		for _, provider := range accounts {
			if provider != consumer {
				consumer.engine.Link(provider.engine)
			}
		}
	}
	return nil
}
