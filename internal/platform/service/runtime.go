package service

import (
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// gcPercent is above the runtime's 100 because a service keeps a few megabytes
	// and allocates hundreds a second, so by default it would collect all the time.
	gcPercent = 400
	// noLimit and above is how a cgroup says that it has no memory limit.
	noLimit = 1 << 60
)

// TuneRuntime sets the collector up for a service, within its container's
// memory. GOGC and GOMEMLIMIT, where they are set, stay in force.
func TuneRuntime() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	limit, err := memlimit.FromCgroup()
	if err == nil && limit < noLimit {
		debug.SetMemoryLimit(int64(limit / 10 * 8)) // the rest is for the program's own pages
	}
}
