package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/synthetic"
)

func invoke(args string) (status int, stdout, stderr string) {
	var out, err strings.Builder
	status = Main(strings.Fields(args), nil, &out, &err)
	return status, out.String(), err.String()
}

func TestFleetRefusesBadFlagsBeforeItWritesAnything(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PATH", "")
	for args, cause := range map[string]string{
		"":                         "needs --out",
		"--out f":                  "sinfo is not on PATH",
		"--out f --nodes=":         "--nodes is empty",
		"--out f --collect":        "no jobs were submitted",
		"--out f --slurm=--wait":   "--wait cannot be passed on",
		"--out f --slurm='open":    "close every quote",
		"--out f --slurm=-Aa;-Ab":  "close every quote",
		"--out f --only (":         "--only",
		"--out f --backend vulkan": "vulkan",
		"--out f --max-jobs 0":     "1 or more",
		"--out f\x1b":              "cannot go into a Slurm job",
	} {
		status, _, stderr := invoke("fleet " + args)
		assert.Equal(t, exitUsage, status, args)
		assert.Contains(t, stderr, cause, args)
		assert.NoDirExists(t, "f")
	}
}

// fleetFolder writes a fleet's folder with these nodes, of which the first few have results.
func fleetFolder(t *testing.T, dir string, measured int, nodes ...string) {
	var entries []string
	for i, node := range nodes {
		entries = append(entries, fmt.Sprintf(`{"name": %q}`, node))
		require.NoError(t, os.MkdirAll(filepath.Join(dir, "nodes", node), 0o700))
		if i < measured {
			var text bytes.Buffer
			require.NoError(t, synthetic.Small(uint64(i)).WriteJSON(&text))
			require.NoError(t, os.WriteFile(filepath.Join(dir, "nodes", node, "results.json"), text.Bytes(), 0o600))
		}
	}
	ledger := `{"format": "gpubench-fleet-jobs", "version": 1, "nodes": [` + strings.Join(entries, ",") + `]}`
	require.NoError(t, os.WriteFile(filepath.Join(dir, "jobs.json"), []byte(ledger), 0o600))
}

func TestAFleetWithUnjudgedNodesExitsWith2(t *testing.T) {
	t.Chdir(t.TempDir())
	fleetFolder(t, "whole", 4, "a", "b", "c", "d")
	fleetFolder(t, "begun", 1, "a", "b", "c", "d")
	fleetFolder(t, "fewer", 3, "a", "b", "c")
	for args, want := range map[string]string{
		"fleet --out whole --collect":  "",
		"compare whole whole":          "",
		"fleet --out begun --collect":  "b, c and d (pending)",
		"report --fleet begun":         "b, c and d (pending)",
		"report --fleet whole/nodes/a": "node-0 (too few GPUs of the same model)",
		"compare whole begun":          "b, c and d (no new results)",
		"compare begun whole":          "b, c and d (no earlier results)",
		"compare whole fewer":          "d (no new results)",
	} {
		status, stdout, stderr := invoke(args)
		if want == "" {
			assert.Equal(t, exitOK, status, args)
			continue
		}
		assert.Equal(t, exitUsage, status, args)
		assert.Contains(t, stderr, want, args)
		assert.Contains(t, stdout, ": not checked: ", args)
	}

	fleetFolder(t, "whole", 3, "a", "b", "c")
	status, _, stderr := invoke("compare whole fewer")
	assert.Equal(t, exitOK, status, "a node that jobs.json does not list is left out: %s", stderr)
}

func TestManyFilesAreReportedAsAFleet(t *testing.T) {
	t.Chdir(t.TempDir())
	var files []string
	for i := range maxSideBySide + 1 {
		run := synthetic.Small(uint64(i))
		run.Cases = run.Cases[:4]
		if i == 0 {
			run.Partial = true
		}
		var text bytes.Buffer
		require.NoError(t, run.WriteJSON(&text))
		files = append(files, fmt.Sprint(i, ".json"))
		require.NoError(t, os.WriteFile(files[i], text.Bytes(), 0o600))
	}
	for flags, want := range map[string]struct {
		status int
		text   string
	}{
		"":                         {exitOK, "gpubench fleet: node-0 failed"},
		"--fleet":                  {exitFailed, "9 nodes: 8 ok, 1 failed"},
		"--fleet=false":            {exitOK, "9 runs side by side"},
		"--format json --out page": {exitOK, `"runs": [`},
		"--format json --fleet":    {exitFailed, `"status": "failed"`},
		"--format csv":             {exitOK, "run,kind,"},
		"--format csv --fleet":     {exitUsage, ""},
	} {
		status, stdout, _ := invoke("report " + strings.Join(files, " ") + " " + flags)
		assert.Equal(t, want.status, status, flags)
		assert.Contains(t, stdout, want.text, flags)
	}
	assert.FileExists(t, filepath.Join("page", "fleet.json"))
	_, _, stderr := invoke("report " + strings.Join(files, " "))
	assert.Contains(t, stderr, "--fleet=false sets them side by side")

	require.NoError(t, os.MkdirAll(filepath.Join("node", "device-1"), 0o700))
	require.NoError(t, os.Rename(files[1], filepath.Join("node", "results.json")))
	require.NoError(t, os.Rename(files[2], filepath.Join("node", "device-1", "results.json")))
	_, _, stderr = invoke("report node --format csv")
	assert.Contains(t, stderr, "leaves out the results of 1 further GPU")
}
