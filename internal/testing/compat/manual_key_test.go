package compat

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/bench"
	"gpubench/internal/answer/catalog"
	"gpubench/internal/testing/testenv"
)

func TestTheKeyExplainsEveryPartOfEveryName(t *testing.T) {
	t.Parallel()
	for _, c := range plans(t, bench.Config{Backend: "emu", Contexts: 2}) {
		assert.Len(t, catalog.Explain(c.Name), strings.Count(c.Name, "/"), c.Name)
	}
}

func TestTheManualShowsTheKey(t *testing.T) {
	page := strings.ReplaceAll(textOf(t, testenv.Root("docs", "cases.md")), "`", "")
	for _, term := range catalog.Key {
		_, section, _ := strings.Cut(page, "\n## "+term.Experiment+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		row := fmt.Sprintf("| %s | %s |", term.Part, term.Meaning)
		assert.True(t, strings.Contains(section, row), "%s lacks %s", term.Experiment, row)
	}
}
