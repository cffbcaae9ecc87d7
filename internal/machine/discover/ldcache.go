package discover

import (
	"bytes"
	"encoding/binary"
)

// The layout of glibc's ld.so.cache. Before 2.32 an older table precedes it.
// An entry holds flags, and then the offsets from the magic of a name and a path.
const (
	cacheMagic  = "glibc-ld.so.cache1.1"
	cacheHeader = 48
	cacheEntry  = 24
)

// cached returns the paths that an ld.so.cache gives for a library's name, in
// the loader's order. A damaged cache gives what can be read of it.
func cached(cache []byte, name string) []string {
	start := bytes.Index(cache, []byte(cacheMagic))
	if start < 0 || len(cache)-start < cacheHeader {
		return nil
	}
	cache = cache[start:]
	text := func(field []byte) string {
		offset := min(int(binary.NativeEndian.Uint32(field)), len(cache))
		s, _, _ := bytes.Cut(cache[offset:], []byte{0})
		return string(s)
	}
	count := int(binary.NativeEndian.Uint32(cache[len(cacheMagic):]))
	var paths []string
	for i := range min(count, (len(cache)-cacheHeader)/cacheEntry) {
		if entry := cache[cacheHeader+i*cacheEntry:]; text(entry[4:]) == name {
			paths = append(paths, text(entry[8:]))
		}
	}
	return paths
}
