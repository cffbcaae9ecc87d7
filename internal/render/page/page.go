// Package page is the shell of every HTML report: one file that needs no
// network, reads without JavaScript, and follows the reader's light or dark scheme.
//
// The style sheet knows these classes: "lede" for the line under a heading,
// "notice" for a warning, "badge" with "good", "bad" or "warn" for a verdict,
// "plots" for a grid of charts, "plot" for a chart with its links, and "answer" for
// a finding beside its chart. A nav element stays at the top of the window.
package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html"
	"html/template"
	"io"
	"strings"

	"gpubench/internal/files"
	"gpubench/internal/render/chart"
	"gpubench/internal/render/table"
	"gpubench/internal/text/safe"
)

var (
	//go:embed page.css
	style string
	//go:embed *.js
	scripts embed.FS
)

// script joins the files in the order in which they must run.
func script() string {
	var code strings.Builder
	for _, name := range []string{"page.js", "csv.js", "tables.js", "names.js", "query.js", "search.js", "links.js"} {
		text, _ := scripts.ReadFile(name) // embedded
		code.Write(text)
	}
	// A browser hashes the script after turning CRLF, as a checkout may have it, into LF.
	return strings.ReplaceAll(code.String(), "\r\n", "\n")
}

// The policy lets the one script run and nothing be fetched, whatever the body holds.
const shell = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
` + files.Generator + `
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-%s'">
<link rel="icon" href="data:,">
<title>%s</title>
<style>
%s%s</style>
</head>
<body>
<main>
%s</main>
<script>%s</script>
</body>
</html>
`

// Write writes a whole page around body. Tables from package table sort and
// download in it, one search covers all that it holds, and charts from
// package chart take its colours.
func Write(w io.Writer, title string, body template.HTML) error {
	code := script()
	hash := sha256.Sum256([]byte(code))
	_, err := fmt.Fprintf(w, shell, base64.StdEncoding.EncodeToString(hash[:]),
		html.EscapeString(safe.Clip(title, 200)), style+table.CSS(), chart.CSS(), body, code)
	return err
}
