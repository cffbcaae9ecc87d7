package finding

import (
	"bytes"
	"encoding/xml"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func readBack(t *testing.T, j JUnit) junitSuite {
	var written bytes.Buffer
	require.NoError(t, j.Write(&written))
	var all junitSuites
	require.NoError(t, xml.Unmarshal(written.Bytes(), &all))
	assert.True(t, JUnitFile("x").Mark("x", &written))
	return all.Suite
}

func TestJUnitKeepsTextAsText(t *testing.T) {
	f := New(StreamRace, "taps<float>", "blur", "]]></failure>&\x00\x1b[2J\xff")
	f.Place = Place{File: `a"b.cu`, Line: 12}
	suite := readBack(t, JUnit{Suite: "trace <x>", Findings: []Finding{f, f}, Unchecked: []string{"A call has no rule."}})
	assert.Equal(t, []int{3, 2, 0, 1}, []int{suite.Tests, suite.Failures, suite.Errors, suite.Skipped})
	const text = "]]></failure>&\ufffd\ufffd[2J\ufffd"
	assert.Equal(t, junitCase{Name: "stream-race taps<float> in blur (2)", Class: "trace <x>", File: `a"b.cu`, Line: 12,
		Failure: &junitMessage{Message: text, Type: Wrong, Text: `a"b.cu:12: ` + text}}, suite.Cases[1])
	assert.Equal(t, "A call has no rule.", suite.Cases[2].Skipped.Message)
}

func TestJUnitPassesOnlyACompleteCheck(t *testing.T) {
	assert.Equal(t, []junitCase{{Name: "no findings"}}, readBack(t, JUnit{}).Cases)
	assert.Equal(t, []junitCase{{Name: "the check completes", Error: &junitMessage{Message: "no CUDA"}}}, readBack(t, JUnit{Err: errors.New("no CUDA")}).Cases)
}
