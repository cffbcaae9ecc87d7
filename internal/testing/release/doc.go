// Package release tests what users are given: the archives on each platform, the conda
// package, `go install`, the example module and `make verify-gpu`. Its tests build the
// program for four platforms, so they need the tag that `make test-release` gives.
package release
