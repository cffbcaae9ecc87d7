package trace

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/render/document"
	"gpubench/internal/render/page/pagetest"
)

// assertDownloads shows a real trace in an open browser, and holds its CSV files to the report's own numbers.
func assertDownloads(t *testing.T, p *pagetest.Page) {
	report := replayed(t, "horner", "horner")
	report.Kernels[0].Name = "=1+1"
	p.Show(t, []byte(report.Document().Render(document.HTML, document.Limit{})))
	p.AssertSound(t)
	files := p.Downloads(t)
	require.Len(t, files, 2)
	for name, records := range files {
		for _, record := range records[1:] {
			for _, field := range record[1:] {
				assert.Regexp(t, `^[\d.e-]*$`, field, name)
			}
		}
	}
	first := func(file, column string) float64 {
		require.NotEmpty(t, files[file])
		require.Contains(t, files[file][0], column)
		value, err := strconv.ParseFloat(files[file][1][slices.Index(files[file][0], column)], 64)
		require.NoError(t, err)
		return value
	}
	assert.InEpsilon(t, report.Symbols[0].HostNS, first("trace-symbols.csv", "host time (ns)"), 1e-5)
	assert.InEpsilon(t, 100*report.Symbols[0].Share, first("trace-symbols.csv", "share of run (%)"), 1e-5)
	assert.InEpsilon(t, report.Kernels[0].DeviceNS, first("trace-kernels.csv", "GPU time (ns)"), 1e-5)
	assert.Equal(t, "'=1+1", files["trace-kernels.csv"][1][0], "a spreadsheet must not see a formula")
}
