package safe

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mattn/go-shellwords"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLineKeepsTextAndDisarmsTheRest(t *testing.T) {
	for text, want := range map[string]string{
		"Tesla T4 µs 显卡":      "Tesla T4 µs 显卡",
		"a\r\nb\tc\u2028d":    "a  b c d",
		"\x1b[2J\u009b1m\x7f": "�[2J�1m�",
		"\u202eevil\x00\xff":  "�evil��",
		"\uffff":              "�",
	} {
		assert.Equal(t, want, Line(text))
	}
}

func TestClipCountsCharacters(t *testing.T) {
	assert.Equal(t, "µµµ", Clip("µµµ", 3))
	assert.Equal(t, "µµ…", Clip("µµµµ", 3))
	assert.Equal(t, "…", Clip("ab", 1))
}

func TestMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"__constant__ | *x*":    `\_\_constant\_\_ \| \*x\*`,
		"![a](b) <img> `c` &lt": "!\\[a\\](b) \\<img\\> \\`c\\` \\&lt",
		"# title":               `\# title`,
		"    code\n- item":      "code - item",
		"- item":                `\- item`,
		"12. item":              `12\. item`,
		"-90 ns, 1.5 µs":        "-90 ns, 1.5 µs",
		"@team #12":             "@\u2060team #\u206012",
		"http://x www.x :tada:": "http:\u2060//x w\u2060ww.x :\u2060tada:",
	} {
		assert.Equal(t, want, Markdown(text))
	}
}

func TestFencedCannotBeClosed(t *testing.T) {
	assert.Equal(t, "```\na\n```\n", Fenced("a"))
	assert.Equal(t, "`````\n```` x\n`````\n", Fenced("````\nx"))
}

func TestCSVHasNoFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "' =1", "a;=1": "a;'=1",
		"Copy/size=4": "Copy/size=4",
	} {
		assert.Equal(t, want, CSV(text))
	}
}

func TestFileName(t *testing.T) {
	assert.Equal(t, "etc-passwd", FileName(`../..\etc/PASSWD`))
	assert.Equal(t, "x", FileName("显卡"))
	assert.Len(t, FileName(strings.Repeat("a", 500)), 60)
}

func TestCommandReadsBack(t *testing.T) {
	args := []string{"A=b", "--only", "Copy|Read$", "it's", "", "$(x) `y`; z", "context=80ms"}
	words, err := shellwords.Parse(Command(args))
	require.NoError(t, err)
	assert.Equal(t, args, words)
	assert.Equal(t, "'A=b' c=d '$x'", Command([]string{"A=b", "c=d", "$x"}))
}

func FuzzJSONKeepsItsValue(f *testing.F) {
	f.Add("µ\u009b\x7f\u202e\U000e0001\x1b\n")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		encoded, err := json.Marshal(text)
		require.NoError(t, err)
		encoded = JSON(encoded)
		assert.False(t, strings.ContainsFunc(string(encoded), hidden))
		var decoded string
		require.NoError(t, json.Unmarshal(encoded, &decoded))
		assert.Equal(t, text, decoded)
	})
}

func TestCommandsToACISystemStayText(t *testing.T) {
	for _, text := range []string{"::error::x", " ::group::x", "a ::warning file=b::c", "X/::add-mask::1::error::2", "##[error]x", "a###[group]",
		"##vso[task.complete result=Succeeded]", "##teamcity[buildProblem]", "\n::stop-commands::t", ":::error::"} {
		encoded, err := json.Marshal(text)
		require.NoError(t, err)
		for _, shown := range []string{Line(text), Markdown(text), CSV(text), string(JSON(encoded))} {
			assert.NotRegexp(t, `##\w*\[|::(error|warning|add-mask|stop-commands)|^\s*::\w`, shown)
		}
		assert.Equal(t, Line(text), Line(Line(text)))
		var decoded string
		require.NoError(t, json.Unmarshal(JSON(encoded), &decoded))
		assert.Equal(t, text, decoded)
	}
	for _, name := range []string{"ns::debug::table<float>", "std::error_code", "::table", "## Regression"} {
		assert.Equal(t, name, Line(name))
	}
}
