// Package pipelines holds a gallery of small pipelines, each with a classic bug and its
// mend. Its tests show package firntest finding each bug, with no expected rows written:
//
//	go test -v ./examples/testing
package pipelines
