// Package stress is for firn's own tests. Its tests crowd one account with goroutines, replay a
// seed under different settings, and look for what outlives Close. [Walk] lets each example
// prove that it recovers from a fault at any point.
//
// With FIRN_LONG=1 in the environment, the tests take their long forms.
package stress

import "os"

// Size returns short, or long if the long forms were asked for.
func Size(short, long int) int {
	if os.Getenv("FIRN_LONG") == "" {
		return short
	}
	return long
}
