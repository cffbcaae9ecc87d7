package output

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func content(t *testing.T, text string) Content {
	c, err := Read(strings.NewReader(text), "/copy")
	require.NoError(t, err)
	return c
}

func learn(t *testing.T, originals ...string) *Model {
	var distinct []Content
	for _, text := range originals {
		distinct = Distinct(distinct, content(t, text))
	}
	return Learn(distinct)
}

func TestWhatVariesIsExcusedAndNothingElse(t *testing.T) {
	long := strings.Repeat("1\n", longestText/2)
	for name, c := range map[string]struct{ originals, right, wrong []string }{
		"a result":          {[]string{"42.5\n"}, []string{"42.5\r\n"}, []string{"42.6\n", "-42.5\n", "nan\n", "", "42.5\n42.5\n", "42.5\nerror\n"}},
		"a word":            {[]string{"Success\nSuccess\n"}, nil, []string{"Success\nFail\n", "Success\n"}},
		"words in an order": {[]string{"yes\nno\n"}, nil, []string{"no\nyes\n"}},
		"a bare timing":     {[]string{"sum 7 | 1.31\n", "sum 7 | 1.35\n"}, []string{"sum 7 |   0.1\n"}, []string{"sum 8 | 1.31\n"}},
		"a steady timing": {[]string{"sum 7 in 2 ms\nTime (us): 9\nk5: 3.0 (s), 4 GB/s\n"},
			[]string{"sum 7 in 900 us\nTime (us): 1\nk5: 0.1 (s), 90 GB/s\n"}, []string{"sum 8 in 2 ms\nTime (us): 9\nk5: 3.0 (s), 4 GB/s\n"}},
		"no timing":      {[]string{"s = 5, 3 sums, lifetime 4\n"}, nil, []string{"s = 6, 3 sums, lifetime 4\n", "s = 5, 4 sums, lifetime 4\n", "s = 5, 3 sums, lifetime 5\n"}},
		"atomics":        {[]string{"sum 1000.001\n", "sum 1000.003\n"}, []string{"sum 1000.007\n"}, []string{"sum 1001.001\n"}},
		"any order":      {[]string{"t 1: 5\nt 2: 6\nt 3: 7\n", "t 2: 6\nt 1: 5\nt 3: 7\n"}, []string{"t 3: 7\nt 2: 6\nt 1: 5\n"}, []string{"t 1: 6\nt 2: 5\nt 3: 7\n"}},
		"changing text":  {[]string{"in /tmp/ab\nsum 7\n", "in /tmp/cd\nsum 7\n"}, []string{"in /tmp/ef\nsum 7\n"}, []string{"in /tmp/ef\nsum 8\n", "in /tmp/ef\nsum 7\nbad\n"}},
		"a progress bar": {[]string{"10%\r90%\rsum 7\n", "50%\rsum 7\n"}, []string{"sum 7\n"}, []string{"50%\rsum 9\n"}},
		"a clock":        {[]string{"09:59:58 /a at 0x7f01\n", "09:59:59 /a at 0x7e55\n"}, []string{"10:00:00 /copy/a at 0x11\n"}, nil},
		"an image":       {[]string{"P5\x00\x01 ms"}, nil, []string{"P5\x00\x02 ms", "text"}},
		"a long text":    {[]string{long + "2\n"}, nil, []string{long + "3\n"}},
	} {
		model := learn(t, c.originals...)
		for _, text := range append(c.right, c.originals...) {
			assert.Empty(t, model.Differs(content(t, text)), name)
		}
		for _, text := range c.wrong {
			assert.NotEmpty(t, model.Differs(content(t, text)), "%s: %.40q", name, text)
		}
	}
	assert.Equal(t, `it has "Fail" where the original has "Success"`, learn(t, "Success\n").Differs(content(t, "Fail\n")))
}

func TestCoverageSaysWhenAWrongResultCouldNotShow(t *testing.T) {
	for _, c := range []struct {
		originals []string
		text      string
		telling   bool
	}{
		{[]string{"7\nPASSED\n"}, "all of out", true},
		{[]string{"Results\nsum 7.5 in 3 ms\n"}, "1 of 2 lines of out", true},
		{[]string{"\x00"}, "every byte of out", true},
		{[]string{""}, "out is empty", false},
		{[]string{"\x001", "\x002"}, "out differs between runs of the original", false},
		{[]string{"Run on a device\nk2: 1.5 ms for 100 runs\n0.31\n", "Run on a device\nk2: 1.5 ms for 100 runs\n0.35\n"},
			"out holds only timings, headings and text that varies", false},
	} {
		text, telling := learn(t, c.originals...).Coverage("out")
		assert.Equal(t, c.text, text)
		assert.Equal(t, c.telling, telling, text)
	}
}
