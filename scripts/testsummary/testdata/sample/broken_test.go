//go:build broken

package sample

var _ = undeclared
