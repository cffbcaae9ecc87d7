package inspect

import (
	"maps"

	"gpubench/internal/program/sass"
)

// Writes is what the code of all modules shows about writes, in the source's names.
type Writes struct {
	sass.Writes
	// Unread has, for a variable, the kind of module that hides its uses.
	Unread map[string]string
}

// Add joins what other code shows.
func (w *Writes) Add(other Writes) {
	if w.Stored == nil {
		w.Stored, w.Unread = map[string]string{}, map[string]string{}
	}
	for variable, function := range other.Stored {
		w.Stored[sass.SourceName(variable)] = sass.SourceName(function)
	}
	for _, variable := range other.Escaped {
		w.Escaped = append(w.Escaped, sass.SourceName(variable))
	}
	w.Traps += other.Traps
	w.GenericStores = w.GenericStores || other.GenericStores
	maps.Copy(w.Unread, other.Unread)
}

// writesOf takes what the code of an image shows, if that was disassembled.
func writesOf(im image, shown sass.Writes, disassembled bool) Writes {
	w := Writes{Writes: shown, Unread: map[string]string{}}
	if !disassembled {
		w.GenericStores = im.ptx || len(im.Kernels) > 0
	}
	for _, v := range im.Variables {
		if im.ptx || im.Debug {
			w.Unread[sass.SourceName(v.Name)] = im.hiddenBy()
		}
	}
	return w
}
