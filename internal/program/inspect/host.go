package inspect

import (
	"cmp"
	"debug/elf"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// hostFile is what the host's linker and loader make of a file. It is empty for a fatbin, a cubin or PTX.
type hostFile struct {
	// object says that it is an object or an archive of them, and mains counts those that define main.
	object bool
	mains  int

	machine       elf.Machine
	hasDeviceCode bool
	hasSymbols    bool
	// needed names its shared libraries, and rpath and runpath list the folders in which it seeks them.
	needed, rpath, runpath []string
	// soname is the name by which others need it.
	soname string
}

func readHostFile(path string) (h hostFile) {
	// What cannot be read here is found by cuobjdump, or leaves the shadows unknown.
	_ = eachELF(path, func(file *elf.File, _ int) error {
		h.machine = file.Machine
		h.hasSymbols = h.hasSymbols || file.Section(".symtab") != nil
		h.hasDeviceCode = h.hasDeviceCode || hasFatbin(file)
		if file.Type == elf.ET_REL && file.Machine != elf.EM_CUDA {
			h.object = true
			symbols, _ := file.Symbols()
			if slices.ContainsFunc(symbols, func(s elf.Symbol) bool { return s.Name == "main" && s.Section != elf.SHN_UNDEF }) {
				h.mains++
			}
			return nil
		}
		h.needed, _ = file.DynString(elf.DT_NEEDED)
		sonames, _ := file.DynString(elf.DT_SONAME)
		h.soname = cmp.Or(sonames...)
		h.rpath = searchPath(file, elf.DT_RPATH, path)
		h.runpath = searchPath(file, elf.DT_RUNPATH, path)
		return nil
	})
	return h
}

func hasFatbin(file *elf.File) bool {
	return file.Section(".nv_fatbin") != nil || file.Section("__nv_relfatbin") != nil
}

func searchPath(file *elf.File, tag elf.DynTag, path string) (dirs []string) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	origin := strings.NewReplacer("${ORIGIN}", filepath.Dir(path), "$ORIGIN", filepath.Dir(path))
	lists, _ := file.DynString(tag)
	for _, list := range lists {
		for dir := range strings.SplitSeq(list, ":") {
			dirs = append(dirs, origin.Replace(dir))
		}
	}
	return dirs
}

// eachELF visits an ELF file, or each one in an archive with its offset there.
func eachELF(path string, visit func(file *elf.File, member int) error) error {
	const (
		archiveMagic = "!<arch>\n"
		// A member's header has its size in decimal.
		headerBytes, sizeAt, sizeEnd = 60, 48, 58
	)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // nothing was written
	header := make([]byte, headerBytes)
	if _, err := file.ReadAt(header, 0); err != nil || !strings.HasPrefix(string(header), archiveMagic) {
		whole, err := elf.NewFile(file)
		if err != nil {
			return err
		}
		return visit(whole, 0)
	}
	for at := int64(len(archiveMagic)); ; {
		if _, err := file.ReadAt(header, at); errors.Is(err, io.EOF) {
			return nil
		}
		size, err := strconv.ParseUint(strings.TrimSpace(string(header[sizeAt:sizeEnd])), 10, 40)
		if err != nil {
			return err
		}
		// The archive's own tables are members too.
		if member, err := elf.NewFile(io.NewSectionReader(file, at+headerBytes, int64(size))); err == nil {
			if err := visit(member, int(at)); err != nil {
				return err
			}
		}
		at += headerBytes + int64(size+size%2)
	}
}
