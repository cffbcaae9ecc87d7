package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACommaBetweenThousandsIsNotTakenForTwoSizes(t *testing.T) {
	for text, want := range map[string][]int{
		"4,256": {4, 256}, "64,128,256,512": {64, 128, 256, 512}, "4, 1KiB": {4, 1024}, "4,4096": {4, 4096}, "16B,384B": {16, 384},
		"1,0240": {1, 240}, "4,128KiB": {4, 128 << 10},
	} {
		got, err := parseSizes(text)
		assert.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for text, want := range map[string]string{
		"4,096": "write 4096 for one size", "65,536": "write 65536", "4,16,384,64": "write 16384", "1,048,576": "write 1048576",
		"10,000": "write 10000", "1,024KiB": "write 1024", "4.000": "ambiguous", "4,": "not a size",
	} {
		_, err := parseSizes(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestDevicesTakeRangesAndAll(t *testing.T) {
	for text, want := range map[string][]int{"0-3": {0, 1, 2, 3}, "5, 1 - 2": {5, 1, 2}, "2-2": {2}, "all": nil, "ALL": nil} {
		got, err := parseDevices(text)
		assert.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "3-0", "-1", "0-", "0--2", "0-99999999999", "0,all", "GPU-1"} {
		_, err := parseDevices(text)
		assert.ErrorContains(t, err, "write 0,1 or 0-3 or all", text)
	}
}
