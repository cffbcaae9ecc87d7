package emu

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gpubench/cuda"
	"gpubench/internal/backend/ptx"
	"gpubench/internal/ffi/cudaerr"
	"gpubench/internal/text/units"
)

const (
	defaultDevices = 4
	maxDevices     = 64
	maxDuration    = 10 * time.Minute
	maxConstL1     = ptx.ConstL2Bytes / 2
)

// Settings is what to plant in the emulator. The zero value is four devices
// with nothing planted.
type Settings struct {
	devices  int
	context  time.Duration
	transfer time.Duration
	constL1  int
	calls    map[cuda.Call]plant
}

// plant is what has been planted in one call.
type plant struct {
	delay   time.Duration
	fail    cudaerr.Code
	corrupt bool
	hang    bool
	crash   bool
}

// delivering lists the calls that have a byte to get wrong.
var delivering = []cuda.Call{
	cuda.CallMemcpy, cuda.CallMemcpyAsync, cuda.CallMemcpyToSymbol, cuda.CallMemcpyToSymbolAsync,
	cuda.CallMemcpyFromSymbol, cuda.CallMemcpyPeerAsync, cuda.CallLaunchKernel, cuda.CallGraphLaunch,
}

var errUnknownKey = errors.New("unknown key: use devices, context, transfer, const-l1, " +
	"delay.CALL, fail.CALL, corrupt.CALL, hang.CALL or crash.CALL")

// ParseSettings reads KEY=VALUE pairs. Where a key comes twice, the later one holds.
func ParseSettings(pairs []string) (Settings, error) {
	var s Settings
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return Settings{}, fmt.Errorf("emulator setting %q: write KEY=VALUE, such as context=80ms", pair)
		}
		if err := s.set(strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)); err != nil {
			return Settings{}, fmt.Errorf("emulator setting %q: %w", pair, err)
		}
	}
	return s, nil
}

func (s *Settings) set(key, value string) (err error) {
	switch key {
	case "devices":
		s.devices, err = strconv.Atoi(value)
		if err != nil || s.devices < 1 || s.devices > maxDevices {
			return fmt.Errorf("the number of devices must be from 1 to %d", maxDevices)
		}
	case "context":
		s.context, err = parseDuration(value)
	case "transfer":
		s.transfer, err = parseDuration(value)
	case "const-l1":
		s.constL1, err = units.ParseSize(value)
		if err == nil && (s.constL1%ptx.CacheSetBytes != 0 || s.constL1 > maxConstL1) {
			return fmt.Errorf("the size must be a multiple of %d bytes, up to %s", ptx.CacheSetBytes, units.Size(maxConstL1))
		}
	default:
		return s.setCall(key, value)
	}
	return err
}

func (s *Settings) setCall(key, value string) error {
	effect, name, _ := strings.Cut(key, ".")
	if !slices.Contains([]string{"delay", "fail", "corrupt", "hang", "crash"}, effect) {
		return errUnknownKey
	}
	call, err := parseCall(name)
	if err != nil {
		return err
	}
	p := s.calls[call]
	switch effect {
	case "delay":
		p.delay, err = parseDuration(value)
	case "fail":
		p.fail, err = parseCode(value)
	case "corrupt":
		if !slices.Contains(delivering, call) {
			return fmt.Errorf("%s delivers no bytes: use one of %s", call, join(delivering))
		}
		p.corrupt, err = parseSwitch(value)
	case "hang":
		p.hang, err = parseSwitch(value)
	case "crash":
		p.crash, err = parseSwitch(value)
	}
	if s.calls == nil {
		s.calls = map[cuda.Call]plant{}
	}
	s.calls[call] = p
	return err
}

func parseCall(name string) (cuda.Call, error) {
	for _, call := range cuda.Calls() {
		if strings.EqualFold(strings.TrimPrefix(name, "cuda"), call.String()) {
			return call, nil
		}
	}
	return 0, fmt.Errorf("unknown call: use one of %s", join(cuda.Calls()))
}

func join(calls []cuda.Call) string {
	names := make([]string, len(calls))
	for i, call := range calls {
		names[i] = call.String()
	}
	return strings.Join(names, ", ")
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil || d < 0 || d > maxDuration {
		return 0, fmt.Errorf("write a time from 0 to %.0fm with its unit, such as 300ns, 2us or 80ms", maxDuration.Minutes())
	}
	return d, nil
}

func parseCode(text string) (cudaerr.Code, error) {
	if n, err := strconv.Atoi(text); err == nil && n > 0 && n <= int(cudaerr.Unknown) {
		return cudaerr.Code(n), nil
	}
	for code := cudaerr.Success + 1; code <= cudaerr.Unknown; code++ {
		if name, named := strings.CutPrefix(code.String(), "cudaError"); named &&
			(strings.EqualFold(text, name) || strings.EqualFold(text, code.String())) {
			return code, nil
		}
	}
	return 0, fmt.Errorf("write a CUDA error's number from 1 to %d, or its name, such as %s", cudaerr.Unknown, cudaerr.IllegalAddress)
}

func parseSwitch(text string) (bool, error) {
	on, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return false, errors.New("write 1 for on or 0 for off")
	}
	return on, nil
}
