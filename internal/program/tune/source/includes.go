package source

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Files are matched with #include lines by their names without folders, which can only add files.
var includeLine = regexp.MustCompile(`#[ \t]*include[ \t]*["<](?:[^">\n]*[/\\])?([^">\n]*)[">]`)

func (f *File) includes(other *File) bool {
	if f.included == nil {
		f.included = map[string]bool{}
		for _, match := range includeLine.FindAllStringSubmatch(f.Text, -1) {
			f.included[match[1]] = true
		}
	}
	return f.included[filepath.Base(other.Path)]
}

// closure adds to some files all those to which links lead.
func (p *Project) closure(files []*File, links func(from, to *File) bool) []*File {
	for i := 0; i < len(files); i++ {
		for _, f := range p.files {
			if links(files[i], f) && !slices.Contains(files, f) {
				files = append(files, f)
			}
		}
	}
	return files
}

func (p *Project) withIncluders(files []*File) []*File {
	return p.closure(files, func(header, f *File) bool { return f.includes(header) })
}

func (p *Project) withIncluded(files []*File) []*File { return p.closure(files, (*File).includes) }

// seeing returns the files that declare s, and those that include them.
func (p *Project) seeing(s Symbol) (files []*File) {
	for _, d := range p.declarationsOf(s) {
		if !slices.Contains(files, d.file) {
			files = append(files, d.file)
		}
	}
	return p.withIncluders(files)
}

// holding returns the files that have a word in their text, ready to be read.
func (p *Project) holding(word string) (files []*File) {
	for _, f := range p.files {
		if strings.Contains(f.Text, word) {
			f.lexFor(word)
			files = append(files, f)
		}
	}
	return files
}

// Count returns the number of files with an extension.
func (p *Project) Count(extension string) (n int) {
	for _, f := range p.files {
		if filepath.Ext(f.Path) == extension {
			n++
		}
	}
	return n
}

// Affected returns the changed files and all that include them, which a build must compile again.
func (p *Project) Affected(changes []Change) []Change {
	changeOf := func(f *File) int { return slices.IndexFunc(changes, func(c Change) bool { return c.Path == f.Path }) }
	affected := slices.Clone(changes)
	for _, f := range p.withIncluders(slices.DeleteFunc(slices.Clone(p.files), func(f *File) bool { return changeOf(f) < 0 })) {
		if changeOf(f) < 0 {
			affected = append(affected, Change{f.Path, f.Text, f.Text})
		}
	}
	return affected
}
