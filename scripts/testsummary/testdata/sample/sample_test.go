package sample

import (
	"testing"
	"time"

	"gpubench/internal/testing/testenv"
)

func TestPass(t *testing.T) {
	for _, name := range []string{"one", "two"} {
		t.Run(name, func(t *testing.T) { t.Log("the log of a test that passed") })
	}
}

func TestSkip(t *testing.T) {
	t.Setenv("PATH", "")
	for _, program := range []string{"nvcc", "ptxas", "cuobjdump"} {
		t.Run(program, func(t *testing.T) { testenv.Tool(t, "cuda-12.9", "bin", program) })
	}
	t.Run("compiler", func(t *testing.T) { testenv.Program(t, "gcc") })
	t.Run("linker", func(t *testing.T) { testenv.Program(t, "ld") })
	t.Run("gpu", func(t *testing.T) { testenv.GPU(t) })
	t.Run("other", func(t *testing.T) { t.Skip("it does not apply") })
}

func TestFail(t *testing.T) {
	t.Run("inner", func(t *testing.T) { t.Error("the reason for the failure") })
}

func TestHang(*testing.T) { time.Sleep(time.Hour) }
