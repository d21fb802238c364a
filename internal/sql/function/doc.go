// Package function gives SQL's operators and built-in functions their meaning.
//
// A planner binds a call's arguments and passes them to [Bind], or to
// [BindAggregate], [BindWindow], [BindTable] or [BindLambda] as [ClassOf] says.
// Binding checks types, adds Snowflake's implicit casts, works out the result's
// precision and scale, and computes a call of constants at once.
//
// A function is one entry in its family's file:
//
//	strict("LEFT", "string, int -> same", func(r *row) value.Value { ... })
//
// The entry lists its names and a signature, to which the arguments are converted
// (see [parseSignature]). A strict body sees no NULL; a lenient one does; a
// vectorized one sees whole columns; a custom entry looks at the call first and
// then chooses. Neither bodies nor binders return errors: they record the first
// in their row or call, and carry on with a harmless value.
package function
