package emu

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/ffi/cudaerr"
)

func TestSettingsReadTheSameInAnySpelling(t *testing.T) {
	want := Settings{devices: 8, context: 80 * time.Millisecond, transfer: 50 * time.Microsecond, constL1: 4096, calls: map[cuda.Call]plant{
		cuda.CallMemcpyToSymbol: {delay: 2 * time.Microsecond, corrupt: true},
		cuda.CallMalloc:         {fail: cudaerr.MemoryAllocation},
		cuda.CallFree:           {hang: true},
	}}
	for _, pairs := range [][]string{
		{"devices=8", "context=80ms", "transfer=50us", "const-l1=4096", "delay.MemcpyToSymbol=2us", "corrupt.MemcpyToSymbol=1", "fail.Malloc=2", "hang.Free=1"},
		{"devices=2", " Devices = 8\r", "context=0.08s", "transfer=50 µs", "CONST-L1=4KiB", "delay.cudaMemcpyToSymbol=2000NS",
			"corrupt.memcpytosymbol=true", "fail.CUDAMALLOC=cudaErrorMemoryAllocation", "fail.Malloc=memoryallocation", "hang.Free=1", "crash.Free=0"},
	} {
		got, err := ParseSettings(pairs)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestBadSettingsGetOneLineThatNamesThem(t *testing.T) {
	for pair, want := range map[string]string{
		"":                        "write KEY=VALUE",
		"context":                 "write KEY=VALUE",
		"speed=1":                 "unknown key",
		"de\nlay.Memcpy=1us":      "unknown key",
		"devices=0":               "from 1 to 64",
		"devices=65":              "from 1 to 64",
		"devices=two":             "from 1 to 64",
		"context=80":              "with its unit",
		"transfer=-1us":           "from 0 to 10m",
		"delay.Memcpy=1h":         "from 0 to 10m",
		"const-l1=1000":           "multiple of 256",
		"const-l1=64KiB":          "up to 32 KiB",
		"const-l1=0":              "not a positive",
		"delay=1us":               "unknown call",
		"delay.Memset=1us":        "unknown call",
		"fail.Memcpy=0":           "from 1 to 999",
		"fail.Memcpy=cudaSuccess": "from 1 to 999",
		"fail.Memcpy=":            "from 1 to 999",
		"corrupt.Malloc=1":        "Malloc delivers no bytes",
		"hang.Memcpy=2":           "1 for on",
	} {
		_, err := ParseSettings([]string{"devices=2", pair})
		require.ErrorContains(t, err, want, pair)
		assert.ErrorContains(t, err, strconv.Quote(pair))
		assert.NotContains(t, err.Error(), "\n")
	}
}
