// Package pipelines holds five small pipelines, each with a classic bug and its
// mend. Its tests show package firntest finding each bug:
//
//	go test -v ./examples/testing
package pipelines
