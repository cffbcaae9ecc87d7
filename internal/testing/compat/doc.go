// Package compat guards what users rely on. It compiles the manual's Go samples and
// the example, and runs the manual's commands.
//
// Each file in testdata lists commands and flags, case names, ids or JSON keys that
// scripts may rely on, and a test fails when one of them goes. New ones pass. At a
// release, add them with
//
//	go test ./internal/testing/compat -record
//
// which never takes an entry away.
package compat
