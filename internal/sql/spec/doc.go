// Package spec has one plain record for each kind of object: what it was defined as.
//
// A record holds text, syntax trees and ids, and never changes once it is stored.
// SQL and the Go API fill it through the same function, and listings read it, so
// the two ways in cannot disagree. Whatever runs is compiled from it when needed.
//
// Most records are the Spec of a [catalog.Object]. A kind that is nothing but its
// options, such as a warehouse, keeps them in the object's Properties, where SET
// and UNSET work alike for every kind; one function here reads them into a record.
package spec
