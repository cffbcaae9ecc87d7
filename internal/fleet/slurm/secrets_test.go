package slurm

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyARequestForResourcesKeepsItsValue(t *testing.T) {
	for flags, want := range map[string]string{
		"--account=ops -t 30 -qhigh --mem 4G --hold": "--account=ops -t 30 -qhigh --mem 4G --hold",
		"--export=ALL,TOKEN=x --time=30":             "--export=<hidden> --time=30",
		"--comment x -Dx -D x":                       "--comment <hidden> -D=<hidden> -D <hidden>",
		"--ex=TOKEN=x":                               "--ex=<hidden>",
	} {
		saved := SavedFlags(strings.Fields(flags))
		assert.Equal(t, want, strings.Join(saved, " "))
		assert.Equal(t, saved, SavedFlags(saved))
		assert.Equal(t, flags != want, LacksValues(saved), flags)
	}
}

func TestASavedReasonRepeatsNothingOfTheFlags(t *testing.T) {
	assert.NotContains(t, SavedReason(refusal(errors.New("sbatch: unrecognized option '--key=hunter2'"))), "hunter2")
	assert.Equal(t, "the job was refused for this node (node configuration)",
		SavedReason(refusal(errors.New("sbatch: hunter2: Requested node configuration is not available"))))
}
