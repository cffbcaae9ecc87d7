package sass

import "slices"

// Writes is what a module's code shows about writes to its variables. It covers
// every function, and not only those that a kernel is seen to call.
type Writes struct {
	// Stored has, for a variable, a function that writes it.
	Stored map[string]string
	// Escaped lists the variables whose address goes where it cannot be followed.
	Escaped []string
	// Traps counts the trap instructions, and GenericStores says that some store may reach any memory.
	Traps         int
	GenericStores bool
}

func (m *moduleScan) writes(functions []Kernel) Writes {
	w := Writes{Stored: map[string]string{}}
	for _, function := range functions {
		for _, u := range m.scans[function.Name].uses {
			switch u.Access {
			case Atomic, Store:
				w.Stored[u.Variables[0]] = function.Name
			case Escape:
				w.Escaped = append(w.Escaped, u.Variables...)
			}
		}
		for _, in := range function.Code {
			if in.Opcode == "BPT.TRAP" {
				w.Traps++
			}
			w.GenericStores = w.GenericStores || slices.Contains([]string{"ST", "ATOM", "RED"}, in.Mnemonic())
		}
	}
	// Another variable's initialiser may hold the address.
	w.Escaped = append(w.Escaped, m.PointedTo...)
	return w
}
