package discover

import (
	"os"
	"path/filepath"
	"strings"
)

// ownSource is the Source of what lies in a Machine's Prefix.
const ownSource = "gpubench's conda environment"

// ownPrefix returns the conda environment whose bin folder holds this program, or "".
// On Linux the program's path has no links in it, so a link to it from elsewhere makes no difference.
func ownPrefix() string {
	program, err := os.Executable()
	if err != nil {
		return ""
	}
	return prefixOf(program)
}

func prefixOf(program string) string {
	bin := filepath.Dir(program)
	prefix := filepath.Dir(bin)
	if _, err := os.Stat(filepath.Join(prefix, "conda-meta")); err != nil || filepath.Base(bin) != "bin" {
		return ""
	}
	return prefix
}

// own lists the Prefix, if there is one.
func (m Machine) own() []string { return absolute([]string{m.Prefix}) }

// CompilerEnviron returns the variables, as NAME=value, for a process that runs the Prefix's
// nvcc. That looks for its host compiler on PATH, as it would be in the activated environment.
func (m Machine) CompilerEnviron() []string {
	dirs := under(m.own(), "bin")
	if len(dirs) == 0 {
		return nil
	}
	if path := m.Getenv("PATH"); path != "" {
		dirs = append(dirs, path)
	}
	return []string{"PATH=" + strings.Join(dirs, string(os.PathListSeparator))}
}
