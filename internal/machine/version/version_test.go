package version

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestABinaryFromACloneNamesItsCommit(t *testing.T) {
	info := &debug.BuildInfo{Main: debug.Module{Version: "(devel)"}}
	assert.Equal(t, "devel", recorded(info))
	info.Settings = []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef0123456789abcdef01234567"}}
	assert.Equal(t, "0123456789ab", recorded(info))
	info.Settings = append(info.Settings, debug.BuildSetting{Key: "vcs.modified", Value: "true"})
	assert.Equal(t, "0123456789ab-dirty", recorded(info))
	info.Main.Version = "v1.2.0"
	assert.Equal(t, "v1.2.0", recorded(info))
}
