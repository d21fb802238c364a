//go:build !firn_nojs

package firn

// JavaScript is on unless it is built out, so that a pipeline runs with nothing but sql.Open.
import _ "github.com/firnlib/firn/ext/javascript"
