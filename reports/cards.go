package reports

import (
	"gpubench/internal/render/document"
	"gpubench/internal/render/table"
)

// maxUnlisted is the most answers that a page shows without a list of their advice.
const maxUnlisted = 3

func (b builder) answers() []document.Block {
	if len(b.questions) == 0 {
		return []document.Block{document.Paragraph{Text: noAnswers}}
	}
	var blocks []document.Block
	if !b.several() && len(b.questions) > maxUnlisted {
		blocks = append(blocks, b.contents())
	}
	for _, q := range b.questions {
		blocks = append(blocks, b.card(q))
	}
	return blocks
}

// contents gathers the advice of all answers on one screen.
func (b builder) contents() document.Contents {
	var contents document.Contents
	for _, q := range b.questions {
		if q.Advice != "" {
			contents = append(contents, document.Entry{Link: table.Link{Text: q.topic(), ID: q.anchor}, Summary: q.Advice})
		}
	}
	return contents
}

// card gives several runs a row each. A page has room for the whole answer where only one run has it.
func (b builder) card(q *question) document.Card {
	c := document.Card{ID: q.anchor, Title: q.Question, Name: q.ID, Badge: b.kind().Badge()}
	if len(q.replies) > 1 || b.several() && b.format != document.HTML {
		c.Blocks = []document.Block{document.Table{Table: q.table()}, document.Paragraph{Text: q.example()}, b.sourceLinks(q)}
	} else {
		c.Verdict, c.Tone = verdict(q.Answer), verdictTone(q.Answer)
		details := document.Fold{Summary: b.kind().After("Details"), Blocks: []document.Block{document.Bullets(q.Details...)}}
		c.Blocks = append(b.words(q), b.sourceLinks(q), document.Only(document.HTML|document.Markdown, details))
		if b.several() {
			c.Title += " (" + q.replies[0].run.label() + ")"
		}
	}
	for _, p := range b.byAnswer[q] {
		c.Plots = append(c.Plots, p.plot())
	}
	return c
}

// words sets an answer's parts apart on a page. Elsewhere they are one paragraph,
// which starts with the mark of an emulated run.
func (b builder) words(q *question) []document.Block {
	rules := document.Table{Table: q.rules()}
	headline, advice := q.headline()
	switch {
	case b.format != document.HTML:
		return []document.Block{document.Paragraph{Text: q.Text}, rules, q.code()}
	case headline == "" && q.Unit == "ratio": // a bare ratio does not say which is faster, and its sentence does
		first, rest := firstSentence(q.Text)
		return []document.Block{document.Paragraph{Style: document.Headline, Text: first}, document.Paragraph{Text: rest}}
	case headline == "":
		return []document.Block{document.Paragraph{Style: document.Headline, Text: q.replies[0].figure()}, rules, document.Paragraph{Text: q.Text}}
	}
	return []document.Block{
		document.Paragraph{Style: document.Headline, Text: headline},
		document.Paragraph{Text: advice},
		rules,
		document.Paragraph{Text: q.Finding},
		document.Paragraph{Style: document.Muted, Text: q.Condition},
		document.Fold{Summary: "Example code in CUDA C++", Blocks: []document.Block{q.code()}},
	}
}

// behindTheAnswers holds the details for a terminal, which cannot fold them under each answer.
func (b builder) behindTheAnswers() document.Section {
	s := document.Section{Heading: "Details of the answers"}
	for _, q := range b.questions {
		if !b.several() && len(q.Details) > 0 {
			s.Blocks = append(s.Blocks, document.Card{Title: b.kind().After(q.Question), Name: q.ID, Blocks: []document.Block{document.Bullets(q.Details...)}})
		}
	}
	return s
}
