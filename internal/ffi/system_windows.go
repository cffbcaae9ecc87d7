package ffi

import (
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

func open(path string) (uintptr, error) {
	flags := uintptr(windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if filepath.Base(path) != path {
		var err error
		path, err = filepath.Abs(path)
		if err != nil {
			return 0, err
		}
		flags |= windows.LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR
	}
	handle, err := windows.LoadLibraryEx(path, 0, flags)
	return uintptr(handle), err
}

func lookup(handle uintptr, name string) uintptr {
	addr, _ := windows.GetProcAddress(windows.Handle(handle), name) // zero says all that the error does
	return addr
}

func locate(handle uintptr) string {
	name := make([]uint16, windows.MAX_LONG_PATH)
	n, err := windows.GetModuleFileName(windows.Handle(handle), &name[0], uint32(len(name)))
	if err != nil {
		return ""
	}
	return windows.UTF16ToString(name[:n])
}

func reserve(bytes int) (unsafe.Pointer, error) {
	addr, err := windows.VirtualAlloc(0, uintptr(bytes), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return unsafe.Pointer(At[byte](addr)), err
}

func release(start unsafe.Pointer, _ int) error {
	return windows.VirtualFree(uintptr(start), 0, windows.MEM_RELEASE)
}
