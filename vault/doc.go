// Package vault turns a Data Vault model into tables, views, streams and tasks.
//
// A [Model] names sources, and the hubs, links and satellites that they feed. Write
// it in Go or read it with [ParseYAML]. [Deploy] runs it in a firn account with
// loaders written in Go. [Model.SQL] prints the Snowflake SQL that does the same
// job, and [DeploySQL] runs that on any connection. Both store the same rows.
//
// Each source gets a staging view that adds hash keys, hashdiffs, times and the
// record source. A loader is one stream on that view and one task: land rows, let
// the clock advance, and the tasks load them. A load is one transaction, so a
// failed one leaves its table and its offset as they were.
//
// # Change data
//
// A source is appended to, changed in place, a change log or a series of full
// extracts: see [Delivery]. A changed row is a new state. A delete writes D to a
// [Status] satellite and closes links in an [Effectivity] satellite. [Vault.Erase]
// removes a key's descriptive data for good.
//
// # Order
//
// Snowflake keeps no arrival order, so no loader uses one. The states of a key are
// ordered by what their source declares: applied time, then load time, then
// sequence. If it declares no load time and no sequence, the clock's time of the
// load comes last. States that still tie are ordered by hashdiff.
//
// A satellite stores a state that differs from the one before it in that order. So
// a late state takes its place in the past, and a replayed one is skipped.
//
// # Shared tables
//
// Whichever loader of a table runs first takes what waits in the streams of all of
// them. That is how the earliest row wins between sources, whatever the order of
// the tasks.
package vault
