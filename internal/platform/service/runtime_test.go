package service

import (
	"runtime/debug"
	"testing"
)

func TestGOGCStaysInForce(t *testing.T) {
	const fromEnvironment = 77
	defer debug.SetGCPercent(debug.SetGCPercent(fromEnvironment))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	for value, want := range map[string]int{"77": fromEnvironment, "": gcPercent} {
		t.Setenv("GOGC", value)
		TuneRuntime()
		if got := debug.SetGCPercent(fromEnvironment); got != want {
			t.Errorf("with GOGC=%q the percentage is %d, want %d", value, got, want)
		}
	}
}

func TestALargeHeapGetsLessHeadroom(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 16 << 20: 400, 32 << 20: 200, 128 << 20: 100, 220 << 20: 60, 1 << 30: 20} {
		if got := gcPercentFor(live); got != want {
			t.Errorf("%d bytes get %d percent; want %d", live, got, want)
		}
	}
}
