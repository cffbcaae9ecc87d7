package regress

import (
	"html/template"
	"io"
	"strings"

	"gpubench/internal/render/page"
	"gpubench/internal/render/table"
	"gpubench/internal/text/safe"
)

var body = template.Must(template.New("").Funcs(template.FuncMap{"line": safe.Line}).Parse(`
<h1 class="{{.Tone}}">{{line .Headline}}</h1>
<ul class="lede">{{range .Setup}}<li>{{line .}}</li>{{end}}</ul>
{{range .Notes}}<p class="notice">{{line .}}</p>
{{end}}{{range .Open}}{{.HTML}}{{end}}
{{range .Folded}}<details class="part"><summary>{{line .Caption}}</summary>{{.HTML}}</details>
{{end}}`))

// HTML writes the comparison as one page, with the uneventful rows folded away.
func (c *Comparison) HTML(w io.Writer) error {
	data := struct {
		*Comparison
		Tone         table.Tone
		Setup        []string
		Open, Folded []table.Table
	}{Comparison: c, Tone: table.Bad, Setup: c.setup()}
	if c.Passed {
		data.Tone = table.Good
	} else if c.Undecided != "" {
		data.Tone = table.Warn
	}
	for _, s := range c.sections() {
		if s.folded {
			data.Folded = append(data.Folded, s.Table)
		} else {
			data.Open = append(data.Open, s.Table)
		}
	}
	var out strings.Builder
	if err := body.Execute(&out, data); err != nil {
		return err
	}
	return page.Write(w, "gpubench: "+c.Headline(), template.HTML(out.String()))
}
