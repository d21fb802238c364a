// Package task runs Snowflake's tasks on the virtual clock of a [storage.Store].
//
// A [Task] is an id. Its [Definition] lives in the store, so [Create],
// [Task.Alter] and [Task.Drop] take a transaction, roll back with it, and fork
// with the store. Tasks that name each other in [Spec.After] form a graph. Only
// the root of a graph is started from outside: by its [Schedule], by a change to
// the store if it has a condition and no schedule, or by [Scheduler.Execute].
//
// A task is created suspended. Resume the children first and the root last, as
// [Scheduler.ResumeAll] does: resuming the root freezes the graph, and nothing
// in it can change until the root is suspended again.
//
// The [Scheduler] holds what no rollback undoes: due times, counts of failures
// and history. It does nothing until the store's clock advances. Then one [Run]
// has control at a time, until it ends or waits; runs that are due together go
// in the order that their tasks were created, unless the store has a seed.
//
// [Scheduler.History] shows what Snowflake's TASK_HISTORY would.
// [Scheduler.Missed] adds what Snowflake keeps quiet about: each run that did not
// happen, and why.
//
// # Where Snowflake's documentation is silent
//
//   - A run starts with no lag. A tick that is dropped leaves no history row, and
//     an interval keeps its grid; it counts afresh from an Execute.
//   - The finalizer runs after every attempt, and its failure fails the attempt.
//   - Failures of different tasks in one graph add up. A success or a resume clears
//     the count. The task whose failure suspends the root is FAILED_AND_AUTO_SUSPENDED.
//   - A triggered task's checks that find nothing leave no history row.
//   - Runs that keep executing each other are slowed to one every ten seconds
//     after the first thousand, so that time can pass.
package task
