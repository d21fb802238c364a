// Package anchor loads queues of JSON events into an anchor model, on streams and tasks.
//
// Each event names its model, such as "subscriber". Events pass through one schema a layer:
//
//	SAE  what [Queues] have flushed, as raw variants
//	SAA  the permanent archive; each month its old events move to SAA_HISTORY
//	SAL  a typed table a model, with the mapped fields of one launch's events
//	DDS  sixth normal form: a table of surrogate keys an entity, and one for each attribute or relation
//	SNP  scheduled snapshots
//	DMA  a wide view an entity, and your own marts
//
// A [Mapping] says which fields of which models matter. Every event is archived and
// counted in the field statistics, mapped or not, so a field that is mapped later is
// filled in from the archive. META has those statistics, the log, the rejects and the tasks.
//
// A launch is one pass through the layers: a chain of five tasks, each committing its
// work whole or not at all. A launch stays open until its last step commits, and the
// next run takes an open launch up again, so a failure loses and repeats nothing.
// DDS orders values by event time, so it does not depend on how events were batched.
//
// [Deploy] runs the steps in Go. [Mapping.SQL] prints the Snowflake script that does the same.
package anchor
