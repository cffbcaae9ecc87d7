package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gpubench/cuda"
	"gpubench/internal/testing/testenv"
)

var act = Task[string, string]("act")

func TestMain(m *testing.M) {
	act.Serve(func(what string, link *Link[string]) error {
		fmt.Println(`"a forged message"`)
		link.At(7)
		link.Trace().Enter(cuda.CallMemcpy)
		if err := link.Send("first"); err != nil {
			return err
		}
		link.Progress(0.5)
		switch what {
		case "refuse":
			return errors.New("no such device")
		case "exit":
			fmt.Fprint(os.Stderr, strings.Repeat("noise ", 10000), "last words")
			os.Exit(0)
		case "hang":
			select {}
		case "repeat":
			for {
				link.Trace().Enter(cuda.CallMemcpy)
				time.Sleep(time.Millisecond)
			}
		case "describe":
			return link.Send(fmt.Sprint(os.Getenv("COLOUR"), runtime.NumCPU()))
		case "nest":
			_, err := act.Run(context.Background(), Launcher{}, "")
			return err
		}
		return link.Send("second")
	})
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestOutputIsNoMessageAndNothingIsLeftBehind(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	messages, err := act.Run(t.Context(), Launcher{}, "")
	require.NoError(t, err)
	assert.Equal(t, []string{"first", "second"}, messages)
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAHandlersErrorArrives(t *testing.T) {
	_, err := act.Ask(t.Context(), Launcher{}, "refuse")
	assert.EqualError(t, err, "no such device")
}

func TestAnEarlyExitIsACrashEvenWithStatusZero(t *testing.T) {
	messages, err := act.Run(t.Context(), Launcher{}, "exit")
	assert.Equal(t, []string{"first"}, messages)
	var death *Death
	require.ErrorAs(t, err, &death)
	assert.Equal(t, 7, death.Step)
	assert.Equal(t, cuda.CallMemcpy, death.Call)
	assert.Zero(t, death.Hung)
	assert.True(t, strings.HasSuffix(death.Output, "last words"))
	assert.Less(t, len(death.Output), 3*tailBytes)
}

func TestAHungChildIsKilled(t *testing.T) {
	_, err := act.Run(t.Context(), Launcher{Timeout: 50 * time.Millisecond}, "hang")
	assert.EqualError(t, err, "the worker hung (no progress for 50ms)")
}

func TestASuspectCallGetsTheShorterTimeout(t *testing.T) {
	_, err := act.Run(t.Context(), Launcher{Shorter: map[cuda.Call]time.Duration{cuda.CallMemcpy: pollEvery}}, "hang")
	var death *Death
	require.ErrorAs(t, err, &death)
	assert.Equal(t, pollEvery, death.Hung)
	assert.Equal(t, cuda.CallMemcpy, death.Call)
}

func TestAChildThatKeepsMakingCallsIsNotHung(t *testing.T) {
	const ticksAllowed = 10
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ticks := 0
	_, err := act.Run(ctx, Launcher{Timeout: ticksAllowed * pollEvery, Progress: func(done float64) {
		if done > 0 {
			ticks++
		}
		if ticks > ticksAllowed+2 {
			cancel()
		}
	}}, "repeat")
	assert.ErrorIs(t, err, context.Canceled)
}

func TestCancellingKeepsTheMessagesSoFar(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	messages, err := act.Run(ctx, Launcher{Progress: func(done float64) {
		if done == 0.5 {
			cancel()
		}
	}}, "hang")
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, []string{"first"}, messages)
}

func TestAProgramThatDoesNotServeIsNamed(t *testing.T) {
	_, err := act.Run(t.Context(), Launcher{Binary: testenv.Program(t, "true")}, "")
	require.ErrorIs(t, err, errNotServed)
	_, err = act.Run(t.Context(), Launcher{}, "nest")
	assert.EqualError(t, err, errNotServed.Error(), "a worker never starts workers, so a missing hook cannot multiply")
}

func TestAChildServesOnlyItsOwnProtocol(t *testing.T) {
	// The shell sets the protocol. A child that does not serve runs no test, and exits.
	under := func(number string) error {
		script := variable + "=" + number + "/${" + variable + `#*/} exec "$0" -test.run=none`
		t.Setenv(prefixVariable, testenv.Program(t, "sh")+" -c '"+script+"'")
		_, err := act.Run(t.Context(), Launcher{}, "")
		return err
	}
	require.NoError(t, under(protocol))
	assert.ErrorIs(t, under(protocol+"0"), errNotServed)
}

func TestPrefixAndAffinity(t *testing.T) {
	if runtime.GOOS != "linux" {
		testenv.Skip(t, "workers are confined on Linux only")
	}
	status, err := os.ReadFile("/proc/self/status")
	require.NoError(t, err)
	_, allowed, _ := strings.Cut(string(status), "Cpus_allowed_list:")
	var cpu int
	_, err = fmt.Sscanf(strings.TrimSpace(allowed), "%d", &cpu)
	require.NoError(t, err)

	t.Setenv(prefixVariable, testenv.Program(t, "env")+" 'COLOUR=dark blue'")
	messages, err := act.Run(t.Context(), Launcher{CPUs: []int{cpu}}, "describe")
	require.NoError(t, err)
	assert.Equal(t, "dark blue1", messages[1])
}

func TestAHalfWrittenMessageIsLeftOut(t *testing.T) {
	path := t.TempDir() + "/messages"
	require.NoError(t, os.WriteFile(path, []byte("\"whole\"\n\"ha"), 0o600))
	messages, err := readMessages[string](path)
	require.NoError(t, err)
	assert.Equal(t, []string{"whole"}, messages)
}
