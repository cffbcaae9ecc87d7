package units

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int{"4": 4, "4B": 4, "1KiB": 1024, "64 kib": 65536, "4k": 4096, "1.5MiB": 3 << 19, "1Gi": GiB} {
		got, err := ParseSize(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for text, cause := range map[string]string{
		"": "not a size", "-4": "not a size", "4 furlongs": "not a size", "1e3": "not a size", "0": "positive", "0.3": "whole",
		"4KB": "write 4KiB", "99999999999999999999": "too large",
	} {
		_, err := ParseSize(text)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestSizesReadBackExactly(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 1000 {
		size := (1 + r.IntN(5000)) << r.IntN(22)
		for _, text := range []string{SizeName(size), Size(size)} {
			got, err := ParseSize(text)
			require.NoError(t, err)
			assert.Equal(t, size, got, text)
		}
	}
}

func TestFormats(t *testing.T) {
	for got, want := range map[string]string{
		Time(0): "0 ns", Time(2500): "2.5 µs", Time(999.6): "1 µs", Time(-80.04e6): "-80 ms", Time(1234e9): "1234 s",
		Rate(12.14e9): "12.1 GB/s", Size(2304): "2.25 KiB", Size(32764): "32764 B", SizeName(2304): "2304B", Number(0.012345): "0.0123",
	} {
		assert.Equal(t, want, got)
	}
}
