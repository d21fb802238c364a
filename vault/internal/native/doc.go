// Package native has a vault's loaders and staging views in Go. They store what the statements
// of package sqlgen store, and its files and functions have the names of their counterparts there.
package native
