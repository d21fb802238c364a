// Package firntest tests Snowflake pipelines from go test.
//
// [New] gives an [Account] whose methods fail the test instead of returning errors. A test
// deploys SQL, feeds rows, moves the clock and asserts on [Rows]. A task that fails
// fails the test, and a failed assertion says why the tasks did what they did.
// Deploy once and [Account.Fork] for each subtest: a fork takes constant time.
//
// Three things go beyond what a warehouse can do:
//
//   - [Account.Inject] fails, cancels or slows a chosen run, statement or commit.
//   - [Account.Explore] runs a scenario under many batchings, interleavings, row
//     orders and faults, and shrinks the first that goes wrong.
//   - [Account.Hazards] finds what loses changes without raising an error.
//
// The flag -firn.update, or FIRN_UPDATE=1, rewrites golden files. The flag
// -firn.seed, or FIRN_SEED, has Explore try only one seed.
package firntest
