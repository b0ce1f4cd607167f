package service

import (
	"runtime"
	"testing"
)

func TestTheCollectorKeepsItsHeadroomAsTheHeapChanges(t *testing.T) {
	keepHeadroom(struct{}{})
	for _, size := range []uint64{16 << 20, 4 * headroom, 8 << 20} {
		kept := make([]byte, size)
		want := size + max(size/2, headroom)
		near := func() bool { goal := measure("/gc/heap/goal:bytes"); return want*9/10 < goal && goal < want*12/10 }
		for cycles := 0; cycles < 2 || !near(); cycles++ {
			if runtime.GC(); cycles == 1000 {
				t.Fatalf("with %d bytes kept the goal is %d, want about %d", size, measure("/gc/heap/goal:bytes"), want)
			}
			runtime.Gosched()
		}
		runtime.KeepAlive(kept)
	}
}
