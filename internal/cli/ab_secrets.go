package cli

import (
	"strings"

	"gpubench/internal/backend"
	"gpubench/internal/text/secret"
)

// savedVariable returns one of the side's NAME=value pairs as it may be saved. A
// hidden value bears the side's letter where the other side gives the variable another.
func (s *abSide) savedVariable(pair string) string {
	saved := secret.Variable(pair)
	name, hidden := strings.CutSuffix(saved, "="+secret.Hidden)
	if !hidden {
		return saved
	}
	theirs, set := backend.LookupEnv(s.other.config.Env, name)
	if set && theirs != backend.Getenv(s.config.Env, name) {
		return name + "=" + secret.HiddenOn(s.letter)
	}
	return saved
}

func (s *abSide) savedVariables(pairs []string) []string {
	var saved []string
	for _, pair := range pairs {
		saved = append(saved, s.savedVariable(pair))
	}
	return saved
}

// savedFlags returns the side's own flags as they may be saved.
func (s *abSide) savedFlags() string {
	var words []string
	for _, flag := range s.given {
		switch {
		case flag.name == "env":
			words = append(words, "--env", s.savedVariable(flag.value))
		case flag.bare:
			words = append(words, "--"+flag.name)
		default:
			words = append(words, "--"+flag.name, flag.value)
		}
	}
	return strings.Join(words, " ")
}
