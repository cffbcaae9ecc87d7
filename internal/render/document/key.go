package document

// term is the shape of catalog.Term, which this package may not import.
type term = struct{ Experiment, Part, Meaning string }

// CaseKey returns a section that explains the parts of case names, given the terms of each
// experiment together: CaseKey(catalog.Explain(names...)). Only a page shows it, and
// only if there are terms. The page's menu leads to it, and a search for a part finds its meaning.
func CaseKey[T ~term](terms []T) Block {
	if len(terms) == 0 {
		return Group{}
	}
	blocks := []Block{Paragraph{Text: "A case is one thing that was measured. Its name starts with its experiment, and each further part gives one setting. " +
		"This key uses the words of the CUDA runtime. On another back end, call= names the call that was made."}}
	var facts Facts
	for i := range terms {
		t := term(terms[i])
		facts = append(facts, Fact{Label: t.Part, Text: t.Meaning})
		if i+1 == len(terms) || term(terms[i+1]).Experiment != t.Experiment {
			blocks = append(blocks, Fold{Summary: "Names that start with " + t.Experiment, Blocks: []Block{facts}})
			facts = nil
		}
	}
	return Only(HTML, Section{ID: "case-names", Heading: "Key to the case names", Menu: "Case names", Blocks: blocks})
}
