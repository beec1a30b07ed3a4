// Package faults tests the built programs on a machine where things go wrong. Its tests are for Linux, whose namespaces
// let them break things for themselves alone.
package faults
