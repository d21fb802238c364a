// Package test holds the tests that span packages, and their data: the case files, the record of the
// exported API, the order of the layers, the docs' snippets, fuzz targets and limits.
package test
