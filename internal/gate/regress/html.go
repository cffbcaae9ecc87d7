package regress

import (
	"html/template"
	"io"
	"strings"

	"gpubench/internal/render/page"
	"gpubench/internal/text/safe"
)

var body = template.Must(template.New("").Funcs(template.FuncMap{"line": safe.Line}).Parse(`
<h1 class="{{if .Passed}}good{{else}}bad{{end}}">{{.Headline}}</h1>
<ul class="lede">{{range .Setup}}<li>{{line .}}</li>{{end}}</ul>
{{range .Notes}}<p class="notice">{{line .}}</p>
{{end}}{{range .Sections}}{{.HTML}}{{end}}`))

// HTML writes the comparison as one page.
func (c *Comparison) HTML(w io.Writer) error {
	var out strings.Builder
	err := body.Execute(&out, struct {
		*Comparison
		Setup    []string
		Sections []section
	}{c, c.setup(), c.sections()})
	if err != nil {
		return err
	}
	return page.Write(w, "gpubench: "+c.Headline(), template.HTML(out.String()))
}
