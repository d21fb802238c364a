package catalog

import (
	"github.com/firnlib/firn/internal/base/private"
	"github.com/firnlib/firn/internal/store"
	"github.com/firnlib/firn/storage"
)

// What every new account has.
const (
	AccountAdmin = "ACCOUNTADMIN"
	PublicRole   = "PUBLIC"
	PublicSchema = "PUBLIC"
	DefaultUser  = "FIRN"
	SystemUser   = "SYSTEM" // who runs tasks and refreshes
)

// accountID is the first id of a store, which Bootstrap takes.
const accountID = store.ID(1)

// Root returns the account, which holds everything else.
func Root(tx *storage.Tx) *Object { return Get(tx, accountID) }

// Lock holds the catalog against other changes until tx ends. Whoever changes
// it locks first and looks names up after.
func Lock(tx *storage.Tx) error { return private.Of(tx).Lock(accountID, "the catalog of", "ACCOUNT") }

// Bootstrap fills a new store with Snowflake's system roles, a user who is
// ACCOUNTADMIN, and a warehouse, database and schema owned by owner.
func Bootstrap(tx *storage.Tx, name, owner, warehouse, database, schema string) {
	now := tx.Now()
	add := func(o Object) store.ID {
		o.ID = private.Of(tx).NewID()
		o.Created = now
		objects.Set(tx, o.ID, &o)
		names.Set(tx, o.key(), o.ID)
		return o.ID
	}
	grant := func(privilege, to string) Grant { return Grant{Privilege: privilege, To: to, Created: now} }
	role := func(name string, grants ...Grant) {
		add(Object{Kind: Role, Name: name, Parent: accountID, Grants: grants})
	}

	add(Object{Kind: Account, Name: name, Owner: AccountAdmin, Grants: []Grant{
		grant("CREATE DATABASE", "SYSADMIN"), grant("CREATE WAREHOUSE", "SYSADMIN"),
		grant("CREATE ROLE", "USERADMIN"), grant("CREATE USER", "USERADMIN"),
		grant(ManageGrants, "SECURITYADMIN"),
	}})
	role(AccountAdmin, Grant{Privilege: Usage, To: DefaultUser, ToKind: User, Created: now})
	role("SYSADMIN", grant(Usage, AccountAdmin))
	role("SECURITYADMIN", grant(Usage, AccountAdmin))
	role("USERADMIN", grant(Usage, "SECURITYADMIN"))
	role(PublicRole)
	if Child(tx, accountID, Role, owner) == nil {
		add(Object{Kind: Role, Name: owner, Parent: accountID, Owner: AccountAdmin, Grants: []Grant{grant(Usage, "SYSADMIN")}})
	}
	add(Object{Kind: User, Name: DefaultUser, Parent: accountID, Owner: AccountAdmin})
	add(Object{Kind: Warehouse, Name: warehouse, Parent: accountID, Owner: owner, Properties: map[string]string{"GENERATION": "1"}})
	db := add(Object{Kind: Database, Name: database, Parent: accountID, Owner: owner})
	add(Object{Kind: Schema, Name: PublicSchema, Parent: db, Owner: owner})
	if schema != PublicSchema {
		add(Object{Kind: Schema, Name: schema, Parent: db, Owner: owner})
	}
}
