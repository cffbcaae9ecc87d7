package inspect

import (
	"context"
	"errors"
	"os"
)

// input is a file with its images extracted.
type input struct {
	path string
	info os.FileInfo
	host hostFile
	// chosen has the image that is read of each of the modules, and code what that shows.
	modules []module
	chosen  []image
	code    []moduleCode
	// images has those that define no kernel or variable too.
	images []image
	// missing names the libraries that it needs and that were not found.
	missing []string
	// shadows is filled by the first check that needs it.
	shadows map[string][]shadow
}

// open extracts a file's images, once however often and by whatever path it is named.
func (in *inspection) open(ctx context.Context, path string) (*input, error) {
	info, err := statInput(path)
	if err != nil {
		return nil, err
	}
	if b := in.known(info); b != nil {
		return b, nil
	}
	dir, err := os.MkdirTemp(in.scratch, "")
	if err != nil {
		return nil, err
	}
	images, err := extract(ctx, in.tool, path, dir)
	if err != nil {
		return nil, err
	}
	b := &input{path: path, info: info, host: readHostFile(path), modules: modules(images), images: images}
	for _, m := range b.modules {
		b.chosen = append(b.chosen, m.choose(in.Arch))
	}
	b.code = make([]moduleCode, len(b.chosen))
	in.opened = append(in.opened, b)
	return b, nil
}

// known returns the input that a file was opened as, or nil.
func (in *inspection) known(info os.FileInfo) *input {
	for _, b := range in.opened {
		if os.SameFile(b.info, info) {
			return b
		}
	}
	return nil
}

func statInput(path string) (os.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, errors.Unwrap(err) // the caller names the file
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a file: name an executable, a library, an object, a fatbin or a cubin")
	case info.Size() == 0:
		return nil, errors.New("it is empty, and so has no device code")
	}
	return info, nil
}

// addsNothing reports whether the file is a sound object with no kernel or variable, as many of a build's are.
func (b *input) addsNothing() bool {
	return b.host.object && len(b.modules) == 0 && (len(b.images) > 0 || !b.host.hasDeviceCode)
}

// fileOf names the file that holds an image, as a linker does: "libblur.a(blur.o)".
func (b *input) fileOf(im image) string {
	if im.member == "" {
		return b.path
	}
	return b.path + "(" + im.member + ")"
}
