// Package document is a report before it is given a format. A command builds one
// Document of blocks, and gets text, Markdown and HTML from it. Every string in a
// block is plain text, which each writer escapes and keeps to a sensible length.
//
// A document that must fit a Limit loses its least important parts, and says so.
// Blocks with nothing in them are left out, so a builder need not test for them.
package document

import (
	"io"

	"gpubench/internal/files"
	"gpubench/internal/render/table"
)

// Document is a report.
type Document struct {
	// Title is optional, and Tone colours it on a page.
	Title string
	Tone  table.Tone
	// Window is the title of a browser's window, where that is not Title.
	Window string
	// Rest says where to find what a Limit leaves out. It is "the full report" if empty.
	Rest   string
	Blocks []Block
}

// Format is a way to write a document. In a Group, formats combine with |.
type Format int

// The formats.
const (
	Text Format = 1 << iota
	Markdown
	HTML
)

// Limit is the most that a written document may take. Zero is no limit.
type Limit struct{ Lines, Bytes int }

// CommentBytes keeps within the 65,536 characters of a comment on GitHub, with room
// for a few lines of the user's own.
const CommentBytes = 60_000

// maxText is the most characters shown of one paragraph or heading.
const maxText = 4000

// Add appends blocks.
func (d *Document) Add(blocks ...Block) { d.Blocks = append(d.Blocks, blocks...) }

// Text writes the whole document for a terminal.
func (d *Document) Text(w io.Writer) error { return d.Write(w, Text, Limit{}) }

// Markdown writes as much of the document as fits a pull-request comment.
func (d *Document) Markdown(w io.Writer) error {
	return d.Write(w, Markdown, Limit{Bytes: CommentBytes})
}

// HTML writes the whole document as one page that needs no other file.
func (d *Document) HTML(w io.Writer) error { return d.Write(w, HTML, Limit{}) }

// String returns what Text writes.
func (d *Document) String() string { return d.Render(Text, Limit{}) }

// Write writes what Render returns.
func (d *Document) Write(w io.Writer, format Format, limit Limit) error {
	_, err := io.WriteString(w, d.Render(format, limit))
	return err
}

// Render returns the document in one format, within a limit. The title and the line
// that says what was left out are kept even if they alone pass the limit.
func (d *Document) Render(format Format, limit Limit) string {
	switch format {
	case Markdown:
		return d.fit(format, limit, d.markdown)
	case HTML:
		drawn := drawings{}
		return d.fit(format, limit, func(blocks []Block) string { return d.html(blocks, drawn) })
	}
	return d.fit(format, limit, d.text)
}

// PlotFiles returns the plots that have a File, to be saved beside the page.
func (d *Document) PlotFiles() []files.Plot {
	var saved []files.Plot
	seen := map[string]bool{"": true}
	for _, p := range plotsIn(d.Blocks) {
		if !seen[p.File] {
			seen[p.File] = true
			saved = append(saved, files.Plot{Name: p.File, PNG: p.PNG})
		}
	}
	return saved
}
