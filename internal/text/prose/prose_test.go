package prose

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSomeCountsWhatItLeavesOut(t *testing.T) {
	items := []string{"a", "b", "c", "d"}
	assert.Empty(t, Some(nil, 2))
	assert.Equal(t, "a", Some(items[:1], 2))
	assert.Equal(t, "a, b and c", Some(items[:3], 3))
	assert.Equal(t, "a, b and 2 more", Some(items, 2))
	assert.Equal(t, []string{"a", "b", "c", "d"}, items)
}

func TestJoinSkipsEmptyPartsAndKeepsItsInput(t *testing.T) {
	parts := []string{"", "a", "", "b"}
	assert.Equal(t, "a; b", Join("; ", parts...))
	assert.Equal(t, []string{"", "a", "", "b"}, parts)
}

func TestCapitalKeepsAnyText(t *testing.T) {
	for text, want := range map[string]string{"": "", "élan": "Élan", "4 KiB": "4 KiB", "\xffa": "\xffa"} {
		assert.Equal(t, want, Capital(text))
	}
}
