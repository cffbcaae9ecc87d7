package source

import "errors"

// Const makes a table const, so that the compiler can fold its values into the code.
// The table must have an initialiser, and neither the host nor a kernel may write it.
type Const struct{ Symbol }

func (c Const) splices(p *Project) ([]splice, error) {
	d, err := p.soleDeclaration(c.Symbol)
	switch {
	case err != nil:
		return nil, err
	case d.declarators[0].pointer:
		return nil, errors.New("it holds pointers")
	case p.ReadOnly(c.Symbol):
		return nil, nil
	case p.Conditional(c.Symbol):
		return nil, errors.New("code under an #if names it, and may set it in another build")
	}
	return []splice{d.file.insert(p.afterMarker(d), " const")}, nil
}
