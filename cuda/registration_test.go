package cuda_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/testing/testenv"
	"gpubench/kernels"
)

// workshop is a folder in which nvcc builds a program that has no runtime of its own.
type workshop struct {
	t   *testing.T
	dir string
}

func (w workshop) nvcc(args ...string) {
	w.t.Helper()
	cmd := exec.Command(testenv.Tool(w.t, "cuda-12.9", "bin", "nvcc"),
		append([]string{"-w", "--no-compress", "-gencode", "arch=compute_86,code=sm_86", "-I", testenv.Root("kernels")}, args...)...)
	cmd.Dir = w.dir
	output, err := cmd.CombinedOutput()
	require.NoError(w.t, err, "%s", output)
}

// run builds a program, runs it on the stand-in, and returns the stand-in's log.
func (w workshop) run(inputs ...string) []string {
	w.t.Helper()
	library, log := libcudart.path(w.t), filepath.Join(w.dir, "calls")
	w.nvcc(append(inputs, "-cudart", "none", "-o", "program", "-L", filepath.Dir(library), "-l:"+filepath.Base(library))...)
	program := exec.Command(filepath.Join(w.dir, "program"))
	program.Env = []string{"LD_LIBRARY_PATH=" + filepath.Dir(library), "STANDIN_LOG=" + log}
	output, err := program.CombinedOutput()
	require.NoError(w.t, err, "%s", output)
	return (&rig{t: w.t, log: log}).lines()
}

func (w workshop) write(name, text string) string {
	w.t.Helper()
	require.NoError(w.t, os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o600))
	return name
}

// requireCubin requires image to hold, byte for byte, a cubin that --keep left.
func (w workshop) requireCubin(image *cuda.Image, name string) {
	w.t.Helper()
	cubin, err := os.ReadFile(filepath.Join(w.dir, name))
	require.NoError(w.t, err)
	require.True(w.t, len(cubin) > 0 && strings.Contains(string(image.Fatbin), string(cubin)), "%s does not hold %s", image.Name, name)
}

func source(image *cuda.Image) string { return testenv.Root("kernels", image.Name+".cu") }

// registrations splits a stand-in's log by image. The order within one is free.
func registrations(lines []string) [][]string {
	var images [][]string
	for _, line := range withPrefix(lines, "# register") {
		if strings.HasPrefix(line, "# register fatbin") {
			images = append(images, nil)
		}
		images[len(images)-1] = append(images[len(images)-1], line)
	}
	return images
}

func assertSameRegistrations(t *testing.T, theirs, ours []string, images int) {
	t.Helper()
	want, got := registrations(theirs), registrations(ours)
	require.Len(t, want, images)
	require.Len(t, got, images)
	for i := range want {
		assert.ElementsMatch(t, want[i], got[i])
		assert.Equal(t, "# register end", got[i][len(got[i])-1])
	}
}

// The modules have each kind of symbol between them, and one has none.
func TestRegistrationMatchesNvcc(t *testing.T) {
	w := workshop{t, t.TempDir()}
	// nvcc flags this variable extern although it compiles it as a definition.
	// The binding registers it as nvcc does the definition, whose cubin is the same.
	declared, err := os.ReadFile(source(kernels.ExternUser))
	require.NoError(t, err)
	defined := w.write("extern_user.cu", strings.Replace(string(declared), "extern __device__", "__device__", 1))
	theirs := w.run("--keep", testenv.Root("cuda", "testdata", "symbols_main.cu"), defined, source(kernels.Spin))
	w.requireCubin(kernels.ExternUser, "extern_user.cubin")

	r := libcudart.start(t)
	images := []*cuda.Image{kernels.Symbols, kernels.ExternUser, kernels.Spin}
	for _, image := range images {
		r.module(image)
	}
	src := r.pattern(100, cuda.Pageable, 0)
	r.ok(r.MemcpyToSymbol(r.constant(), src.Ptr, 100, 16, cuda.HostToDevice))
	assert.Equal(t, src.Bytes, r.peekConstant(16, 100))
	ours := r.lines()

	assertSameRegistrations(t, theirs, ours, len(images))
	address := regexp.MustCompile(`\d{6,}`)
	for _, call := range []string{"cudaMemcpyToSymbol", "cudaLaunchKernel"} {
		assert.Equal(t, address.ReplaceAllString(withPrefix(theirs, call)[0], "*"), address.ReplaceAllString(withPrefix(ours, call)[0], "*"))
	}
}

func TestLinkedRegistrationMatchesNvcc(t *testing.T) {
	w := workshop{t, t.TempDir()}
	objects := []string{"extern_owner.o", "extern_user.o"}
	w.nvcc("-dc", source(kernels.ExternOwner), source(kernels.ExternUser))
	w.nvcc(slices.Concat(objects, []string{"-dlink", "--keep", "-o", "linked.o"})...)
	w.requireCubin(kernels.ExternLinked, "linked.cubin")
	theirs := withPrefix(w.run(append(objects, "linked.o", w.write("main.cc", "int main() {}\n"))...), "# register")

	// The one difference: nvcc's wrapper also lists the unlinked parts, from
	// which a driver can link anew for a device that no cubin fits.
	require.Regexp(t, `version=2 .* extra=1$`, theirs[0])
	theirs[0] = strings.NewReplacer("version=2", "version=1", "extra=1", "extra=0").Replace(theirs[0])

	r := libcudart.start(t)
	r.module(kernels.ExternLinked)
	assertSameRegistrations(t, theirs, r.lines(), 1)
}
