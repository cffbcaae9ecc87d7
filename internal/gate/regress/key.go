package regress

import (
	"fmt"
	"slices"

	"gpubench/internal/answer/catalog"
	"gpubench/internal/answer/naming"
	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
	"gpubench/internal/text/prose"
)

// key explains the columns and the answers in these sections.
func (c *Comparison) key(sections []section) document.Block {
	meanings := []document.Fact{
		{Label: changeColumn, Text: "The change from the old median to the new one."},
		{Label: estimateColumn, Text: "The change that the verdict rests on, with its 95% confidence interval. It compares trimmed means, " +
			"and is corrected for the host's speed or the GPU's clock where the runs record that."},
		{Label: thresholdColumn, Text: "The smallest change that counts, where that is not the threshold above."},
		{Label: pColumn, Text: c.pMeaning()},
		{Label: countColumn, Text: "The number of old + new values. Each process, or each repeat in another tool's output, gives one."},
		{Label: neededColumn, Text: "About how many values on each side would give a verdict. It is empty where more would not help, " +
			"because whole runs differ by too much."},
	}
	var key document.Facts
	for _, meaning := range meanings {
		if slices.ContainsFunc(sections, func(s section) bool { return s.hasColumn(meaning.Label) }) {
			key = append(key, meaning)
		}
	}
	var answers []string
	for _, s := range sections {
		for _, row := range s.rows {
			if row.answer() {
				answers = append(answers, row.Name)
			}
		}
	}
	return Key(key, answers)
}

func (c *Comparison) caseKey() document.Block {
	names := make([]string, len(c.Rows))
	for i := range c.Rows {
		names[i] = c.Rows[i].Benchmark
	}
	return document.CaseKey(catalog.Explain(names...))
}

func (c *Comparison) pMeaning() string {
	const rule = "A change counts only if this is below 0.05."
	if c.tests <= 1 {
		return "The p-value. " + rule
	}
	return fmt.Sprintf("The p-value multiplied by the %d measurements tested (Bonferroni), and at most 1. "+
		"Those whose values hardly vary are not tested. %s", c.tests, rule)
}

func (s section) hasColumn(name string) bool {
	return slices.ContainsFunc(s.Columns, func(column table.Column) bool { return column.Name == name })
}

// Key returns the small print under tables: what their columns hold, and what the answers
// with these names are. It shows nothing if there is nothing to explain.
func Key(columns document.Facts, answers []string) document.Block {
	key := document.List{Muted: true}
	for _, column := range columns {
		key.Items = append(key.Items, document.Item{Lead: column.Label + ":", Text: column.Text})
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(answers))) {
		key.Items = append(key.Items, document.Item{Lead: name + ":", Text: prose.Sentence(naming.Meaning(name))})
	}
	if len(key.Items) == 0 {
		return document.Group{}
	}
	return document.Group{Whole: true, Blocks: []document.Block{document.Paragraph{Style: document.Muted, Text: "Key to the tables:"}, key}}
}
