package source

import "slices"

// Align aligns a table to 16 bytes, so that one load can fetch several neighbouring entries.
type Align struct{ Symbol }

func (a Align) splices(p *Project) ([]splice, error) {
	d, err := p.soleDeclaration(a.Symbol)
	if err != nil || slices.ContainsFunc(d.specifiers, func(t token) bool { return t.is("__align__", "alignas") }) {
		return nil, err
	}
	return []splice{d.file.insert(p.afterMarker(d), " __align__(16)")}, nil
}
