package catalog

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestExplainGivesOnlyTheTermsOfEachNamesOwnExperiment(t *testing.T) {
	var got []string
	for _, term := range Explain("Update/way=params/size=4KiB", "Copy/to=lookup/way=serial", "Mine/to=constant", "") {
		got = append(got, term.Experiment+" "+term.Part)
	}
	assert.Equal(t, []string{"Copy to=lookup", "Update way=params", "Update size=N"}, got)
}
