package units

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestChangeHasOnePrecision(t *testing.T) {
	for share, want := range map[float64]string{0.04521: "+4.5%", -0.12: "-12%", 0.0004: "0%", -0.0004: "0%", 0.9999: "+100%", 1.2345: "+123%"} {
		assert.Equal(t, want, Change(share))
	}
}

func TestSpeedHasNoFactorBelowOne(t *testing.T) {
	for ratio, want := range map[float64]string{0.073: "13.7 times faster", 7.391: "7.39 times slower", 0.999: "equally fast", 1: "equally fast"} {
		assert.Equal(t, want, Speed(ratio))
	}
}
