package textfile

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestEveryEncodingAndLineEndReadsTheSame(t *testing.T) {
	want := strings.Repeat("time: 3 µs\ncafé\n", 200)
	for name, enc := range map[string]encoding.Encoding{"UTF-8": unicode.UTF8, "UTF-8 with a mark": unicode.UTF8BOM,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
		for _, lineEnd := range []string{"\n", "\r\n", "\r", "\r\r\n"} {
			saved, err := enc.NewEncoder().String(strings.ReplaceAll(want, "\n", lineEnd))
			require.NoError(t, err)
			got, err := Read(iotest.HalfReader(strings.NewReader(saved)), "f", 1<<20)
			require.NoError(t, err)
			assert.Equal(t, want, string(got), "%s %q", name, lineEnd)
		}
	}
}

func TestJoinedFilesLoseTheirMarks(t *testing.T) {
	got, err := Read(strings.NewReader("\ufeffa µ\r\n\ufeffb µ\r\n\x1a"), "f", 1<<20)
	require.NoError(t, err)
	assert.Equal(t, "a µ\nb µ\n", string(got))
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestRefusalsNameTheFileAndTheCause(t *testing.T) {
	_, err := Read(endless('x'), "pipe", 1<<20)
	assert.EqualError(t, err, "pipe: larger than the limit of 1 MiB")
	_, err = Read(strings.NewReader("\x1f\x8b\x08"), "a.gz", 1<<20)
	assert.EqualError(t, err, "a.gz: the file is truncated: it ends in the middle of its gzip data")

	dir := t.TempDir()
	_, err = Load(dir, 1<<20)
	assert.EqualError(t, err, dir+": is a folder, not a file")
	path := filepath.Join(dir, "big")
	_, err = Load(path, 1<<20)
	assert.ErrorIs(t, err, os.ErrNotExist)
	require.NoError(t, os.WriteFile(path, make([]byte, 4097), 0o644))
	_, err = Load(path, 4096)
	assert.EqualError(t, err, path+": larger than the limit of 4 KiB")
}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return packed.String()
}

func TestGzipIsUnpackedWithinTheLimit(t *testing.T) {
	for _, lines := range []int{1, 100_000} {
		packed := gzipped(t, strings.Repeat("a µ\r\n", lines))
		got, err := Read(strings.NewReader(packed+packed), "f", 2<<20)
		require.NoError(t, err)
		assert.Equal(t, strings.Repeat("a µ\n", 2*lines), string(got))

		damaged := []byte(packed)
		damaged[len(damaged)-6]++
		for input, want := range map[string]string{
			packed[:len(packed)-9]: "f: the file is truncated", string(damaged): "f: gzip: invalid checksum",
		} {
			_, err = Read(strings.NewReader(input), "f", 1<<20)
			assert.ErrorContains(t, err, want)
		}
	}
	_, err := Read(strings.NewReader(gzipped(t, strings.Repeat("x", 1<<20+1))), "f", 1<<20)
	assert.EqualError(t, err, "f: unpacks to more than the limit of 1 MiB")
}

func TestEndlessInputTakesLittleMoreMemoryThanTheLimit(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Read(endless('x'), "pipe", 32<<20)
	runtime.ReadMemStats(&after)
	require.Error(t, err)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(40<<20))
}
