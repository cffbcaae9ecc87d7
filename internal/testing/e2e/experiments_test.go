package e2e

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/bench"
	"gpubench/bench/result"
	"gpubench/internal/testing/standin"
)

// Each machine must measure every host-side case but those that it has a reason to skip.
func TestHostExperimentsOnStandInMachines(t *testing.T) {
	runtime := standin.Runtime(t)
	for name, machine := range map[string]struct {
		backend, cudart string
		env             []string
		skipped         string
	}{
		"two like devices": {"cuda", runtime, nil, `^$`},
		"one device":       {"cuda", runtime, []string{"STANDIN_DEVICES=1"}, `way=peer.*/devices=|to=other|/nth=`},
		"mixed, no peers":  {"cuda", runtime, []string{"STANDIN_CAPABILITY=60,86", "STANDIN_PEERS=0"}, `way=peer|way=params/.*=32764B`},
		"an old driver":    {"cuda", runtime, []string{"STANDIN_DRIVER=12000"}, `load=jit|way=params/.*=32764B`},
		"the driver API":   {"driver", "", nil, `to=address`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("LD_LIBRARY_PATH", filepath.Dir(standin.Driver(t)))
			run, err := bench.Run(t.Context(), bench.Config{
				Backend: machine.backend, Cudart: machine.cudart, Env: machine.env,
				Only: "^(ColdStart|Copy|Broadcast|Update)/", Processes: 1, Budget: 1,
			})
			require.NoError(t, err)
			skipped := regexp.MustCompile(machine.skipped + "|way=graph-params") // whose calls the stand-ins lack
			for _, c := range run.Cases {
				want := result.OK
				if skipped.MatchString(c.Name) {
					want = result.Skipped
				}
				assert.Equal(t, want, c.Status, "%s: %s %v", c.Name, c.Reason, c.Failure)
			}
		})
	}
}
