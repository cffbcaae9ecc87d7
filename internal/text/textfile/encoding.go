package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// sniffBytes is how much of a file tells its encoding.
const sniffBytes = 1024

const gzipMagic = "\x1f\x8b"

var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	utf32LE = utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	utf32BE = utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
)

// marks lists the byte-order marks. UTF-32's begins with UTF-16's, so it comes first.
var marks = []struct {
	prefix   string
	encoding encoding.Encoding
}{{"\xff\xfe\x00\x00", utf32LE}, {"\x00\x00\xfe\xff", utf32BE}, {"\xff\xfe", utf16LE}, {"\xfe\xff", utf16BE}}

// signatures lists the files that people mistake for their contents.
var signatures = []struct{ prefix, what string }{
	{gzipMagic, "gzipped twice: unpack it once"},
	{"\x28\xb5\x2f\xfd", "zstd-compressed: unpack it first"},
	{"\xfd7zXZ", "xz-compressed: unpack it first"},
	{"PK\x03\x04", "a zip archive: unpack it first"},
	{"\x89PNG", "a picture, not text"},
	{"\x7fELF", "a program, not text"},
	{"version https://git-lfs", "a Git LFS pointer: fetch the file with git lfs pull"},
}

// sniff tells the encoding from a file's start. It is nil for UTF-8 and the
// one-byte code pages.
func sniff(head []byte) (encoding.Encoding, error) {
	for _, s := range signatures {
		if bytes.HasPrefix(head, []byte(s.prefix)) {
			return nil, errors.New("is " + s.what)
		}
	}
	for _, m := range marks {
		if bytes.HasPrefix(head, []byte(m.prefix)) {
			return m.encoding, nil
		}
	}
	if tar := head[min(len(head), 257):]; bytes.HasPrefix(tar, []byte("ustar")) {
		return nil, errors.New("is a tar archive: unpack it first")
	}
	// Wide encodings of mostly ASCII text show in where their zero bytes fall.
	var zeros [4]int
	for i, b := range head {
		if b == 0 {
			zeros[i%4]++
		}
	}
	var mostly [4]bool
	for i, count := range zeros {
		mostly[i] = 8*count > len(head)
	}
	switch mostly {
	case [4]bool{false, true, true, true}:
		return utf32LE, nil
	case [4]bool{true, true, true, false}:
		return utf32BE, nil
	case [4]bool{false, true, false, true}:
		return utf16LE, nil
	case [4]bool{true, false, true, false}:
		return utf16BE, nil
	}
	if zeros[0]+zeros[1]+zeros[2]+zeros[3] > len(head)/8 {
		return nil, fmt.Errorf("is binary data, not text: byte %d is zero", bytes.IndexByte(head, 0))
	}
	return nil, nil
}

func decode(data []byte, wide encoding.Encoding) ([]byte, error) {
	if at := otherWidth(data, wide != nil); at >= 0 {
		return nil, fmt.Errorf("mixes UTF-16 with another encoding near byte %d, as when >> appends from two shells: save it in one", at)
	}
	if wide != nil {
		var err error
		if data, err = wide.NewDecoder().Bytes(data); err != nil {
			return nil, err
		}
	}
	if !utf8.Valid(data) {
		data = fromCodePage(data)
	}
	data = bytes.TrimRight(data, "\x1a") // the end-of-file mark that cmd.exe's copy adds
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	// Files joined end to end have a mark where each began, and text that passed
	// through two Windows programs has two returns before each line feed.
	for _, lineEnd := range []string{"\r\r\n", "\r\n", "\r", "\n\ufeff"} {
		if bytes.Contains(data, []byte(lineEnd)) {
			data = bytes.ReplaceAll(data, []byte(lineEnd), []byte("\n"))
		}
	}
	return data, nil
}

// otherWidth returns where narrow text holds a result in UTF-16, or wide text one
// in ASCII, or -1. Either would read as noise, and be lost in silence.
func otherWidth(data []byte, wide bool) int {
	if wide {
		return bytes.Index(data, []byte("Benchmark"))
	}
	if bytes.IndexByte(data, 0) < 0 {
		return -1
	}
	return bytes.Index(data, []byte("B\x00e\x00n\x00c\x00h\x00m\x00a\x00r\x00k"))
}

// fromCodePage reads each byte that is not part of UTF-8 as Windows-1252, so
// that one stray log line does not garble the rest.
func fromCodePage(data []byte) []byte {
	text := make([]byte, 0, len(data)+len(data)/8)
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(data[0])
		}
		text, data = utf8.AppendRune(text, r), data[size:]
	}
	return text
}
