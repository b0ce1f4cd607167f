package service

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// gcPercent is above the runtime's 100 because a service keeps a few megabytes
	// and allocates hundreds a second, so by default it would collect all the time.
	gcPercent = 400
	// maxHeadroom bounds what that adds to a large heap, such as one that holds the groups
	// of a scan. A heap that is larger than this grows by the runtime's own percentage.
	maxHeadroom      = 64 << 20
	runtimeGCPercent = 100
	// heapCeiling is what a heap may grow to between collections, so that a service stays
	// within 512 MB. One that keeps nearly as much grows by leastGCPercent.
	heapCeiling    = 352 << 20
	leastGCPercent = 20
	// noLimit and above is how a cgroup says that it has no memory limit.
	noLimit = 1 << 60
)

// TuneRuntime sets the collector up for a service, within its container's
// memory. GOGC and GOMEMLIMIT, where they are set, stay in force.
func TuneRuntime() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
		followHeap(gcPercent)
	}
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	limit, err := memlimit.FromCgroup()
	if err == nil && limit < noLimit {
		debug.SetMemoryLimit(int64(limit / 10 * 8)) // the rest is for the program's own pages
	}
}

// followHeap fits the collector's percentage to the live heap after every collection.
func followHeap(current int) {
	// Nothing refers to this object, so its cleanup runs after the next collection.
	unreachable := new([64]byte)
	runtime.AddCleanup(unreachable, func(current int) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		wanted := gcPercentFor(live[0].Value.Uint64())
		if wanted != current {
			debug.SetGCPercent(wanted)
		}
		followHeap(wanted)
	}, current)
}

func gcPercentFor(liveBytes uint64) int {
	liveBytes = max(liveBytes, 1)
	withinHeadroom := int(min(100*maxHeadroom/liveBytes, gcPercent))
	withinCeiling := int(min(100*heapCeiling/liveBytes, 100+gcPercent)) - 100
	return min(max(withinHeadroom, runtimeGCPercent), max(withinCeiling, leastGCPercent))
}
