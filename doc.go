// Package firn emulates Snowflake's streams and tasks in process, on a virtual
// clock, so that a pipeline runs in a test in milliseconds.
//
// An [Account] holds tables, views, streams and tasks. They can be made and
// used from SQL ([Account.Exec], [Account.Query], [Account.DB]) or from Go
// ([Account.CreateTable] and its kin, with packages storage, stream and task);
// both act on the same objects.
//
// Nothing happens by itself. [Account.Advance], or SYSTEM$WAIT in SQL, moves the
// clock and runs the tasks that fall due. [Account.Fork] copies an account in
// constant time.
//
// Importing the package registers the database/sql driver "firn". Each
// sql.Open("firn", dsn) is a new account, and each connection a session of it.
// The DSN is a query string of start, timezone, seed, tick, database, schema,
// warehouse, role and local_files: see the options that are named after them.
//
// firn gives Snowflake's answer or refuses: SQL that it lacks fails with
// [ErrUnsupported], naming the construct.
package firn
