package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/program/finding"
)

func TestAnIgnoreThatMatchesNothingIsReported(t *testing.T) {
	var flags findingFlags
	for _, pattern := range []string{"slow-read", "slow-read:table", "slow-read:tabel", "no-image"} {
		require.NoError(t, flags.addIgnored(pattern))
	}
	kept, unchecked := flags.filter([]finding.Finding{finding.New(finding.SlowRead, "table", "decay", "")}, nil)
	assert.Empty(t, kept)
	assert.Equal(t, []string{
		"gpubench ignored 1 finding, as --ignore asks.",
		"No finding matches --ignore slow-read:tabel, so it left nothing out.",
		"No finding matches --ignore no-image, so it left nothing out.",
	}, unchecked)
}

func TestJUnitNeedsAFileOfItsOwn(t *testing.T) {
	_, err := parseFileName("-")
	require.ErrorContains(t, err, "name a file")

	flags := findingFlags{junitPath: filepath.Join(t.TempDir(), "theirs.xml")}
	require.NoError(t, os.WriteFile(flags.junitPath, []byte("<testsuites/>"), 0o600))
	assert.ErrorContains(t, flags.prepare("inspect"), "was not written by gpubench: move it, or write somewhere else")
}
