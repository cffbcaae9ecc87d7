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
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func TestEveryEncodingAndLineEndReadsTheSame(t *testing.T) {
	want := strings.Repeat("time: 3 µs\ncafé\n", 200)
	encodings := map[string]encoding.Encoding{"UTF-8": unicode.UTF8, "UTF-16LE": utf16LE, "UTF-16BE": utf16BE,
		"UTF-32LE": utf32LE, "UTF-32BE": utf32BE, "Windows-1252": charmap.Windows1252}
	for name, enc := range encodings {
		for _, mark := range []string{"", "\ufeff"} {
			if mark != "" && enc == charmap.Windows1252 {
				continue
			}
			for _, lineEnd := range []string{"\n", "\r\n", "\r", "\r\r\n"} {
				saved, err := enc.NewEncoder().String(mark + strings.ReplaceAll(want, "\n", lineEnd))
				require.NoError(t, err)
				got, err := Read(iotest.HalfReader(strings.NewReader(saved)), "f", 1<<20)
				require.NoError(t, err)
				assert.Equal(t, want, string(got), "%s %q %q", name, mark, lineEnd)
			}
		}
	}
}

func TestJoinedFilesLoseTheirMarks(t *testing.T) {
	got, err := Read(strings.NewReader("\ufeffa µ\r\n\ufeffb \xb5\r\n\x1a"), "f", 1<<20)
	require.NoError(t, err)
	assert.Equal(t, "a µ\nb µ\n", string(got))
}

func TestMixedEncodingsAreRefused(t *testing.T) {
	narrow := strings.Repeat("BenchmarkA\t1\t1 ns/op\r\n", 100)
	wide, err := utf16LE.NewEncoder().String(narrow)
	require.NoError(t, err)
	for _, text := range []string{narrow + wide, "\xff\xfe" + wide + narrow} {
		_, err := Read(strings.NewReader(text), "f", 1<<20)
		assert.ErrorContains(t, err, "f: mixes UTF-16 with another encoding near byte ")
	}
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
	_, err = Read(endless(0), "zeros", 1<<40)
	assert.EqualError(t, err, "zeros: is binary data, not text: byte 0 is zero")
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
			packed[:len(packed)-9]: "f: the file is truncated", string(damaged): "f: gzip: invalid checksum", gzipped(t, packed): "f: is gzipped twice",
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
