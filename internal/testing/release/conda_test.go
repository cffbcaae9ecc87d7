//go:build release && linux && amd64

package release

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/machine/doctor"
	"gpubench/internal/testing/standin"
	"gpubench/internal/testing/testenv"
)

func TestCondaVersions(t *testing.T) {
	for described, want := range map[string]string{
		"v1.2.0":                  "1.2.0",
		"1.2.0-RC1":               "1.2.0.rc1",
		"v1.2.0-3-g1a2b3c4":       "1.2.0.post3.g1a2b3c4",
		"v1.2.0-3-g1a2b3c4-dirty": "1.2.0.post3.g1a2b3c4.dirty",
		"v2+site_a-":              "2.site.a",
		"1234567":                 "0.0.0.1234567",
		"a1b2c3d-dirty":           "0.0.0.a1b2c3d.dirty",
	} {
		assert.Equal(t, want, repository().run(t, "packaging/conda/version.sh", described))
	}
}

// create runs the manual's install command in a release's folder, on a machine whose driver
// supports this version of CUDA, or that has no driver. It returns the packages by name.
func create(t *testing.T, release, prefix, driver string, more ...string) map[string]string {
	t.Helper()
	output := shell{release, []string{"CONDA_OVERRIDE_CUDA=" + driver}}.run(t, slices.Concat([]string{"micromamba", "create", "--yes", "--json", "--quiet",
		"--prefix", prefix, "--override-channels", "--channel", "./conda", "--channel", "conda-forge", "gpubench"}, more)...)
	var report struct {
		Actions struct {
			Link []struct{ Name, Version string }
		}
	}
	_, object, _ := strings.Cut(output, "{")
	require.NoError(t, json.NewDecoder(strings.NewReader("{"+object)).Decode(&report), output)
	versions := map[string]string{}
	for _, p := range report.Actions.Link {
		versions[p.Name] = p.Version
	}
	return versions
}

// testCondaChannel installs the package of a release, and uses it as a batch job would: by its
// full path, with no environment activated.
func testCondaChannel(t *testing.T, release string) {
	prefix := filepath.Join(t.TempDir(), "env")
	t.Run("the solver's CUDA suits the driver", func(t *testing.T) {
		for driver, want := range map[string]string{"12.2": `^12\.`, "13.0": `^13\.`} {
			assert.Regexp(t, want, create(t, release, prefix, driver, "--dry-run")["cuda-cupti"], driver)
		}
		assert.Regexp(t, `^12\.`, create(t, release, prefix, "13.0", "--dry-run", "cuda-version=12")["cuda-cupti"], "for a GPU that CUDA 13 dropped")
	})
	require.Regexp(t, `^12\.`, create(t, release, prefix, "")["cuda-cupti"], "on a login node")
	bin := filepath.Join(prefix, "bin")
	gpubench := filepath.Join(bin, "gpubench")

	t.Run("files", func(t *testing.T) {
		assert.True(t, read(t, unpack(t, release, "linux-amd64")) == read(t, gpubench), "the binary is the archive's")
		for _, name := range []string{"LICENSE", "THIRD-PARTY.txt", "README.md", "docs/setup.md", "scripts/ci/github-actions.yml", "scripts/ci/gitlab-ci.yml"} {
			assert.FileExists(t, filepath.Join(prefix, "share", "doc", "gpubench", name))
		}
	})
	t.Run("run", func(t *testing.T) {
		s := emptyFolder(t)
		s.run(t, "env", "-i", gpubench, "run", "--backend", "emu", "--quick", "--only", "^Copy", "--sizes", "4KiB", "--budget", "200us", "--out", "out")
		assert.Equal(t, version, requireRun(t, filepath.Join(s.dir, "out"), "emu", "Copy").Tool)
	})
	t.Run("inspect", func(t *testing.T) {
		s := emptyFolder(t)
		s.write(t, "lookup.cu", lookupSource)
		s.run(t, "env", "-i", "PATH="+bin, filepath.Join(bin, "nvcc"), "-arch=sm_90", "lookup.cu", "-lcuda", "-o", "lookup")
		assert.Regexp(t, `(?m)^weights +constant +1 KiB`, s.run(t, "env", "-i", gpubench, "inspect", "lookup"))
	})
	t.Run("doctor", func(t *testing.T) { testOwnTools(t, prefix) })
	t.Run("tune's build command has nvcc", func(t *testing.T) {
		s := emptyFolder(t)
		s.write(t, "lookup.cu", lookupSource)
		_, output := s.try(t, "env", "-i", "PATH="+pathWithout(t, "nvcc", "gcc", "g++"), "LD_LIBRARY_PATH="+filepath.Dir(standin.Driver(t)),
			gpubench, "tune", "--build", "nvcc -c lookup.cu && echo compiled by $(command -v nvcc) && false", "--", "./lookup")
		assert.Contains(t, output, "compiled by "+filepath.Join(bin, "nvcc"))
	})
	t.Run("completions", func(t *testing.T) { testCompletions(t, prefix) })
}

const lookupSource = `__constant__ float weights[256];
__global__ void lookup(float *out) { out[threadIdx.x] = weights[blockIdx.x]; }
int main() {
  float host[256] = {1};
  cudaMemcpyToSymbol(weights, host, sizeof host);
  lookup<<<1, 1>>>(nullptr);
}
`

// testOwnTools calls gpubench through a link, on a machine whose variables all lead to another toolkit.
func testOwnTools(t *testing.T, prefix string) {
	s, other := emptyFolder(t), testenv.Tool(t, "cuda-12.9")
	require.NoError(t, os.Symlink(filepath.Join(prefix, "bin", "gpubench"), filepath.Join(s.dir, "gpubench")))
	s.write(t, "libcupti.so.12", "")
	output := s.run(t, "env", "-i", "PATH="+filepath.Join(other, "bin"), "CUDA_HOME="+other, "LD_LIBRARY_PATH="+s.dir+":"+filepath.Join(other, "lib"),
		"./gpubench", "doctor", "--backend", "emu", "--format", "json")
	var f doctor.Findings
	require.NoError(t, json.Unmarshal([]byte(output), &f), output)

	assert.Equal(t, filepath.Join(prefix, "lib", "libcudart.so.12"), f.Runtimes[0].Path)
	assert.Equal(t, filepath.Join(prefix, "lib", "libcupti.so.12"), f.CUPTIs[slices.IndexFunc(f.CUPTIs, func(r doctor.Runtime) bool { return r.Major == 12 })].Path)
	working := map[doctor.RequirementID]string{}
	for _, r := range f.Requirements {
		if r.Status == doctor.Ready {
			working[r.ID] = r.Path
		}
	}
	assert.Equal(t, filepath.Join(prefix, "bin", "cuobjdump"), working[doctor.Cuobjdump], output)
	assert.Equal(t, filepath.Join(prefix, "bin", "nvcc"), working[doctor.NVCC], output)
}

// testCompletions has each shell load its file from where the manual says that it is.
func testCompletions(t *testing.T, prefix string) {
	s := emptyFolder(t, "PATH="+filepath.Join(prefix, "bin")+":"+os.Getenv("PATH"), "PREFIX="+prefix)
	s.env = append(s.env, "HOME="+s.dir)
	for _, c := range []struct{ shell, script, want string }{
		{"bash", `source $PREFIX/share/bash-completion/completions/gpubench; complete -p gpubench`, "-F __start_gpubench gpubench"},
		{"zsh", `fpath+=($PREFIX/share/zsh/site-functions); autoload -U compinit; compinit -u -D; echo $_comps[gpubench]`, "_gpubench"},
		{"fish", `set -a fish_complete_path $PREFIX/share/fish/vendor_completions.d; complete -C "gpubench ins"`, "inspect"},
	} {
		t.Run(c.shell, func(t *testing.T) {
			assert.Contains(t, s.run(t, testenv.Program(t, c.shell), "-c", c.script), c.want)
		})
	}
}
