//go:build !linux || !(amd64 || arm64)

package ffi

func clockRoutine() uintptr { return 0 }

func replay(*tape) { panic("ffi: this platform cannot replay") }
