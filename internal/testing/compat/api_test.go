package compat

import (
	"crypto/sha256"
	"fmt"
	"go/constant"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/internal/testing/testenv"
)

var publicPackages = []string{"gpubench/bench", "gpubench/bench/result", "gpubench/cuda", "gpubench/kernels", "gpubench/reports"}

func TestGoNames(t *testing.T) {
	t.Parallel()
	keeps(t, "go", describe(load(t), released(t, "go")))
}

// load reads the public packages from the compiler's export data.
func load(t *testing.T) []*types.Package {
	t.Helper()
	list := exec.CommandContext(t.Context(), testenv.Program(t, "go"),
		append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, publicPackages...)...)
	list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=0"), t.Output()
	out, err := list.Output()
	require.NoError(t, err)
	files := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) })
	var packages []*types.Package
	for _, path := range publicPackages {
		p, err := compiled.Import(path)
		require.NoError(t, err)
		packages = append(packages, p)
	}
	return packages
}

// api lists what a program can name. A type goes by its public name, so it may
// move to another package and leave an alias behind.
type api struct {
	entries names
	public  map[types.Type]string
}

func describe(packages []*types.Package, released names) names {
	a := api{names{}, map[types.Type]string{}}
	var objects []types.Object
	for _, p := range packages {
		for _, name := range p.Scope().Names() {
			if token.IsExported(name) {
				objects = append(objects, p.Scope().Lookup(name))
			}
		}
	}
	for _, o := range objects {
		named, isNamed := types.Unalias(o.Type()).(*types.Named)
		if _, isType := o.(*types.TypeName); isType && isNamed && ours(named) && !released["type "+a.public[named]] {
			a.public[named] = qualified(o)
		}
	}
	for _, o := range objects {
		a.declare(o)
	}
	return a.entries
}

func ours(t *types.Named) bool {
	return t.Obj().Pkg() != nil && strings.HasPrefix(t.Obj().Pkg().Path(), "gpubench/")
}

func qualified(o types.Object) string { return o.Pkg().Name() + "." + o.Name() }

func (a api) declare(o types.Object) {
	name := qualified(o)
	switch o := o.(type) {
	case *types.Const:
		a.entries.add("const", name, a.spell(o.Type()))
		if o.Val().Kind() == constant.String {
			a.entries.add("const", name, "is", o.Val().ExactString())
		}
	case *types.Var:
		a.entries.add("var", name, a.spell(o.Type()))
	case *types.Func:
		a.entries.add("func", name+strings.TrimPrefix(a.spell(o.Type()), "func"))
	case *types.TypeName:
		a.entries.add("type", name)
		a.members(name, types.Unalias(o.Type()))
	}
}

func (a api) members(name string, t types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		a.fields(name, u)
	case *types.Interface:
		// One entry for all, since a new method breaks a program's own implementation.
		var methods []string
		for m := range u.Methods() {
			methods = append(methods, m.Name())
		}
		a.entries.add("type", name, "requires only", strings.Join(methods, " "))
	default:
		a.entries.add("type", name, "is", a.spell(u))
	}
	for receiver, t := range map[string]types.Type{name: t, "(*" + name + ")": types.NewPointer(t)} {
		for m := range types.NewMethodSet(t).Methods() {
			if m.Obj().Exported() {
				a.entries.add("method", receiver+"."+m.Obj().Name()+strings.TrimPrefix(a.spell(m.Type()), "func"))
			}
		}
	}
}

func (a api) fields(name string, s *types.Struct) {
	for f := range s.Fields() {
		if f.Exported() {
			a.entries.add("field", name+"."+f.Name(), a.spell(f.Type()))
		}
	}
}

// spell writes a type without aliases or the names of parameters.
func (a api) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if name, ok := a.public[t]; ok {
			return name
		}
	case *types.Basic:
		return types.Typ[t.Kind()].Name()
	case *types.Pointer:
		return "*" + a.spell(t.Elem())
	case *types.Slice:
		return "[]" + a.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), a.spell(t.Elem()))
	case *types.Map:
		return "map[" + a.spell(t.Key()) + "]" + a.spell(t.Elem())
	case *types.Signature:
		return strings.TrimSuffix(fmt.Sprintf("func(%s) (%s)", a.tuple(t.Params(), t.Variadic()), a.tuple(t.Results(), false)), " ()")
	}
	return types.TypeString(types.Unalias(t), (*types.Package).Name)
}

func (a api) tuple(t *types.Tuple, variadic bool) string {
	var spelt []string
	for v := range t.Variables() {
		spelt = append(spelt, a.spell(v.Type()))
	}
	if last := len(spelt) - 1; variadic {
		spelt[last] = "..." + strings.TrimPrefix(spelt[last], "[]")
	}
	return strings.Join(spelt, ", ")
}

func TestATypeMayMoveBehindAnAlias(t *testing.T) {
	// public returns a package with a type T of one field, defined there or else in home.
	public := func(home *types.Package, field string) []*types.Package {
		p := types.NewPackage("gpubench/p", "p")
		object := types.NewTypeName(token.NoPos, p, "T", nil)
		var named *types.Named
		if home == nil {
			named = types.NewNamed(object, nil, nil)
		} else {
			named = types.NewNamed(types.NewTypeName(token.NoPos, home, "Moved", nil), nil, nil)
			types.NewAlias(object, named)
		}
		named.SetUnderlying(types.NewStruct([]*types.Var{types.NewField(token.NoPos, p, field, types.NewPointer(named), false)}, nil))
		p.Scope().Insert(object)
		return []*types.Package{p}
	}
	old, inner := describe(public(nil, "Next"), nil), types.NewPackage("gpubench/internal/q", "q")
	assert.Empty(t, describe(public(inner, "Next"), old).lacks(old))
	assert.Equal(t, []string{"field p.T.Next *p.T"}, describe(public(inner, "Other"), old).lacks(old))
}

// The release tests build the example and run its tests. That shows that a
// released program keeps working only while the example stays as it was released.
func TestTheExampleIsAsReleased(t *testing.T) {
	files, err := os.ReadDir(testenv.Root("examples", "polynomial"))
	require.NoError(t, err)
	sources, today := regexp.MustCompile(`\.(go|mod|fatbin)$`), names{}
	for _, file := range files {
		if sources.MatchString(file.Name()) {
			data, err := os.ReadFile(testenv.Root("examples", "polynomial", file.Name()))
			require.NoError(t, err)
			today.add(file.Name(), fmt.Sprintf("%x", sha256.Sum256([]byte(strings.ReplaceAll(string(data), "\r\n", "\n")))))
		}
	}
	keeps(t, "example", today)
}
