package cuda

// Unresolved lists the functions that a back end's library turned out to lack,
// with those that no call depends on.
func Unresolved(rt Runtime) []string {
	var names []string
	for _, e := range rt.(interface{ exports() []export }).exports() {
		if e.to.Func == 0 {
			names = append(names, e.to.name)
		}
	}
	return names
}
