package probe

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/cuda"
	"gpubench/internal/backend/origin"
)

func TestTheKindOfDevices(t *testing.T) {
	for _, c := range []struct {
		device cuda.Device
		want   origin.Kind
	}{
		{cuda.Device{Name: "Synthetic device", Software: true}, origin.Emulated},
		{cuda.Device{Name: "pthread", CPU: true}, origin.CPU},
		{cuda.Device{Name: "NVIDIA H100 80GB HBM3"}, origin.Measured},
	} {
		assert.Equal(t, c.want, (&Report{Devices: []cuda.Device{c.device}}).Kind(), c.device.Name)
	}
}
