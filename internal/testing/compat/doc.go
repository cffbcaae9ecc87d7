// Package compat guards what has been released. Each file in testdata lists names
// that programs and scripts may rely on, and a test fails when one of them goes.
// New names pass. At a release, add them with
//
//	go test ./internal/testing/compat -record
//
// which never takes an entry away.
package compat
