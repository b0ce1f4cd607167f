package service

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// headroom is the garbage that may gather between collections, at least. A service
	// keeps a few megabytes and makes hundreds a second, so by default it would collect all the time.
	// A larger heap may grow by half.
	headroom = 32 << 20
	// smallestHeap is the size below which the runtime does not scale its goal.
	smallestHeap = 4 << 20
	// A process that allocates less than quietBytes in quietTime gives its headroom back.
	quietTime, quietBytes = 10 * time.Second, 4 << 20
)

// TuneRuntime sets the collector up for a service, within its container's
// memory. GOGC and GOMEMLIMIT, where they are set, stay in force.
func TuneRuntime() { tuneOnce() }

var tuneOnce = sync.OnceFunc(func() {
	if limit, err := memlimit.FromCgroup(); err == nil && os.Getenv("GOMEMLIMIT") == "" && limit < 1<<60 {
		debug.SetMemoryLimit(int64(limit / 10 * 8)) // the rest is for the program's own pages
	}
	if os.Getenv("GOGC") == "" {
		keepHeadroom(struct{}{})
		go releaseWhenQuiet()
	}
})

func measure(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// keepHeadroom runs again after each collection.
func keepHeadroom(struct{}) {
	kept := measure("/gc/heap/live:bytes") + measure("/gc/scan/stack:bytes") + measure("/gc/scan/globals:bytes")
	debug.SetGCPercent(int(max(50, 100*headroom/max(kept, smallestHeap)))) //nolint:gosec // 800 at most
	runtime.AddCleanup(new(*byte), keepHeadroom, struct{}{})
}

func releaseWhenQuiet() {
	const spare = 4 << 20
	var before, released uint64
	for range time.Tick(quietTime) {
		allocated := measure("/gc/heap/allocs:bytes")
		if allocated-before < quietBytes && allocated-released > spare {
			debug.FreeOSMemory()
			released = allocated
		}
		before = allocated
	}
}
