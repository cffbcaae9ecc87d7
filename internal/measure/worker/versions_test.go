package worker

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
)

func TestAParentIsSentOnlyTheCallsThatItKnows(t *testing.T) {
	sent := []cuda.Call{cuda.CallGraphDestroy, cuda.CallDeviceDisablePeerAccess, cuda.CallDestroyTextureObject}
	_, all, _ := strings.Cut(knownCalls(), "=")
	for count, want := range map[string][]cuda.Call{all: sent, "": {cuda.CallGraphDestroy, 0, 0}} {
		var line strings.Builder
		link := Link[[]cuda.Call]{board: new(board), messages: &line, unknown: unknownCalls(count)}
		require.NoError(t, link.Send(sent))
		var got []cuda.Call
		require.NoError(t, json.Unmarshal([]byte(line.String()), &got))
		assert.Equal(t, want, got)
	}
}
