package console

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestAPrivacyServiceThatHangsDelaysOnePage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reader statusReader
		paused := privacyStatus{Known: true, AllPaused: true}
		thaw := make(chan struct{})
		fetch := func(context.Context) privacyStatus {
			select {
			case <-thaw:
				return paused
			case <-time.After(time.Second):
				return privacyStatus{}
			}
		}

		var waited time.Duration
		for range 5 {
			start := time.Now()
			if got := reader.read(t.Context(), fetch); got.Known {
				t.Errorf("while privacy hangs: %+v", got)
			}
			waited += time.Since(start)
			time.Sleep(2 * time.Second) // the clock is synthetic
		}
		if waited != statusWait {
			t.Errorf("five pages waited %v in all", waited)
		}

		close(thaw)
		synctest.Wait()
		if got := reader.read(t.Context(), fetch); got != paused {
			t.Errorf("once privacy answers again: %+v", got)
		}
	})
}
