package trace

import (
	"fmt"
	"iter"
	"slices"

	"gpubench/internal/cubin"
	"gpubench/internal/program/sass"
)

// modules knows a process's contexts, the modules in each, and their variables.
type modules struct {
	files files
	// contexts and loaded have those that live, by handle. all has every module that had code or a variable.
	contexts map[uint64]*cudaContext
	loaded   map[uint64]*module
	all      []*module
	// primaries gives a green context the handle of the one that it shares.
	primaries map[uint64]uint64
	// instances has the variables that the program has looked up, by their numbers in events.
	instances map[uint64]*instance
	// unreadable has the errors of the cubins that could not be read.
	unreadable []string
}

// lifetime holds the operations at which something began and ended. The second is 0 while it lasts.
type lifetime struct{ began, ended int64 }

type cudaContext struct {
	lifetime
	device uint32
	reset  bool
	// unclaimed has the cubins that no module has been matched with.
	unclaimed []load
}

// load is a cubin in a context.
type load struct {
	number uint32
	code   *deviceCode
}

// deviceCode is a cubin that has variables.
type deviceCode struct {
	// file is its name among the saved files.
	file      string
	variables []cubin.Variable
	kernels   []string
}

// module is a cubin as one context has loaded it, with its own instance of each variable.
type module struct {
	lifetime
	load
	context *cudaContext
	// names has the kernels and variables that the program has used in it. They tell which cubin it is,
	// unless it is ambiguous. A module with no variables has no code.
	names     map[string]bool
	ambiguous bool
	instances []*instance
	// running has each kernel's launches that may be under way, less those that a later one follows.
	running  []run
	launches map[*kernel]*launches
}

func newModules(from files) *modules {
	return &modules{files: from, contexts: map[uint64]*cudaContext{}, loaded: map[uint64]*module{},
		primaries: map[uint64]uint64{}, instances: map[uint64]*instance{}}
}

func (ms *modules) context(handle uint64, now int64) *cudaContext {
	if ms.contexts[handle] == nil {
		ms.contexts[handle] = &cudaContext{lifetime: lifetime{began: now}}
	}
	return ms.contexts[handle]
}

func (ms *modules) handle(e *event, names map[uint64]string, now int64) {
	in := ms.instances[e.Object]
	switch e.Kind {
	case contextMade:
		ms.context(e.Context, now).device = e.Status
	case contextShared:
		ms.share(e.Context, e.Status)
	case contextEnded:
		c := ms.context(e.Context, now)
		c.ended, c.reset = now, e.has(byReset)
		ms.unload(now, func(m *module) bool { return m.context == c })
		delete(ms.contexts, e.Context)
		delete(ms.primaries, e.Context)
	case moduleLoaded:
		ms.addCubin(ms.context(e.Context, now), e.Status, names[e.Object])
	case moduleUnloaded:
		ms.removeCubin(ms.contexts[e.Context], e.Status, now)
	case symbolFound:
		m := ms.module(e.Context, e.Module, names[e.Hash], now)
		ms.instances[e.Object] = m.instance(names[e.Hash], e.Bytes)
		ms.keep(m)
	case symbolEnded:
		if in != nil {
			ms.unload(now, func(m *module) bool { return m == in.module })
		}
		delete(ms.instances, e.Object)
	case symbolExposed:
		if in != nil {
			in.exposed = true
		}
	}
}

// share takes a device's oldest context for its primary one.
func (ms *modules) share(green uint64, device uint32) {
	var oldest *cudaContext
	for handle, c := range ms.contexts {
		if handle != green && c.device == device && (oldest == nil || c.began < oldest.began) {
			oldest, ms.primaries[green] = c, handle
		}
	}
}

func (ms *modules) addCubin(c *cudaContext, number uint32, file string) {
	code, err := ms.files.cubin(file)
	if err != nil {
		ms.unreadable = addOnce(ms.unreadable, fmt.Sprint(err))
	} else if len(code.variables) > 0 {
		c.unclaimed = append(c.unclaimed, load{number, code})
	}
}

// removeCubin also forgets the modules of which nothing is known, since the handle of any may be used again.
func (ms *modules) removeCubin(c *cudaContext, number uint32, now int64) {
	if c == nil {
		return
	}
	c.unclaimed = slices.DeleteFunc(c.unclaimed, func(l load) bool { return l.number == number })
	ms.unload(now, func(m *module) bool {
		if m.code == nil {
			return len(m.instances) == 0 && !m.ambiguous
		}
		return m.context == c && m.number == number
	})
}

func (ms *modules) unload(now int64, which func(*module) bool) {
	for handle, m := range ms.loaded {
		if which(m) {
			m.ended, m.running = now, nil
			delete(ms.loaded, handle)
		}
	}
}

// module returns the one with a handle, in which the program has used a name.
func (ms *modules) module(context, handle uint64, name string, now int64) *module {
	m := ms.loaded[handle]
	if m == nil {
		m = &module{lifetime: lifetime{began: now}, context: ms.context(context, now), names: map[string]bool{}, launches: map[*kernel]*launches{}}
		ms.loaded[handle] = m
	}
	if m.code == nil && !m.names[name] {
		m.names[name] = true
		m.claim()
		if m.code != nil || m.ambiguous {
			ms.keep(m)
		}
	}
	return m
}

func (ms *modules) keep(m *module) { ms.all = addOnce(ms.all, m) }

// claim matches a module with its cubin. CUPTI gives no handle with a cubin, so that goes by the names in
// it. Lazy loading, which is CUDA's default, seldom leaves more than one cubin unclaimed.
func (m *module) claim() {
	found := -1
	for i, l := range m.context.unclaimed {
		if !l.code.hasAll(m.names) {
			continue
		}
		if found >= 0 && l.code != m.context.unclaimed[found].code {
			m.ambiguous = true
			return
		}
		found = i
	}
	m.ambiguous = false
	if found >= 0 {
		m.load = m.context.unclaimed[found]
		m.context.unclaimed = slices.Delete(m.context.unclaimed, found, found+1)
	}
}

func (c *deviceCode) hasAll(names map[string]bool) bool {
	for name := range names {
		_, isKernel := slices.BinarySearch(c.kernels, name)
		if _, isVariable := c.variable(name); !isKernel && !isVariable {
			return false
		}
	}
	return true
}

func (c *deviceCode) variable(linkerName string) (cubin.Variable, bool) {
	for _, v := range c.variables {
		if v.Name == linkerName {
			return v, true
		}
	}
	return cubin.Variable{}, false
}

// instance returns the module's variable of a name, and makes it if need be.
func (m *module) instance(linkerName string, bytes uint64) *instance {
	for _, in := range m.instances {
		if in.linkerName == linkerName {
			return in
		}
	}
	in := &instance{module: m, linkerName: linkerName, name: sass.SourceName(linkerName), bytes: bytes}
	m.instances = append(m.instances, in)
	return in
}

// complete gives each module the variables that the program never looked up. It is for the end of the run.
func (ms *modules) complete() {
	for _, m := range ms.all {
		if m.ambiguous {
			m.claim()
		}
		if m.code != nil {
			for _, v := range m.code.variables {
				m.instance(v.Name, uint64(v.Bytes)).variable = v
			}
		}
	}
}

func (ms *modules) allInstances() iter.Seq[*instance] {
	return func(yield func(*instance) bool) {
		for _, m := range ms.all {
			for _, in := range m.instances {
				if !yield(in) {
					return
				}
			}
		}
	}
}
