package source

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// Edit is one small change to a program. Each kind is in a file of its own.
type Edit interface {
	// splices returns the change, or why it does not apply or cannot be shown to be safe.
	splices(p *Project) ([]splice, error)
}

// splice puts text in the place of a file's bytes from at to end.
type splice struct {
	file    *File
	at, end int
	text    string
}

func (f *File) replace(t token, text string) splice { return splice{f, t.at, t.end(), text} }

// insert gives the text the file's own line endings.
func (f *File) insert(at int, text string) splice {
	if strings.Contains(f.Text, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return splice{f, at, at, text}
}

// indent returns the blanks before a token, and whether it is the first of its line.
func (f *File) indent(t token) (string, bool) {
	before := f.Text[strings.LastIndexAny(f.Text[:t.at], "\r\n")+1 : t.at]
	return before, strings.TrimLeft(before, " \t") == ""
}

// Change is a file before and after some edits.
type Change struct {
	Path, Before, After string
}

// Changes makes edits one after another, each to the text that the last has left. It returns the files that differ.
func (p *Project) Changes(edits ...Edit) ([]Change, error) {
	edited := p
	for _, edit := range edits {
		splices, err := edit.splices(edited)
		if err != nil {
			return nil, err
		}
		edited = edited.with(splices)
	}
	var changes []Change
	for i, f := range p.files {
		if after := edited.files[i].Text; after != f.Text {
			changes = append(changes, Change{f.Path, f.Text, after})
		}
	}
	return changes, nil
}

func (p *Project) with(splices []splice) *Project {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.at, b.at) })
	var files []File
	for _, f := range p.files {
		var text strings.Builder
		done := 0
		for _, s := range splices {
			if s.file == f {
				text.WriteString(f.Text[done:s.at] + s.text)
				done = s.end
			}
		}
		if done == 0 && text.Len() == 0 {
			files = append(files, *f)
		} else {
			files = append(files, File{Path: f.Path, Text: text.String() + f.Text[done:]})
		}
	}
	return Parse(files)
}

// soleDeclaration returns the one statement that declares s, if it declares nothing else.
func (p *Project) soleDeclaration(s Symbol) (*declaration, error) {
	found := p.declarationsOf(s)
	switch {
	case len(found) != 1 || p.says(found[0], "extern"):
		return nil, errors.New("it is declared in several places")
	case len(found[0].declarators) > 1:
		return nil, errors.New("it shares its declaration with another variable")
	case slices.ContainsFunc(found[0].specifiers, func(t token) bool { return t.is("template", "{", "#") }):
		return nil, errors.New("it is a template, or its declaration has a type's body or an #if in it")
	}
	return found[0], nil
}

// afterMarker returns the place after a declaration's last __constant__ or __device__.
func (p *Project) afterMarker(d *declaration) (at int) {
	for _, t := range d.specifiers {
		if p.marker(t) {
			at = t.end()
		}
	}
	return at
}
