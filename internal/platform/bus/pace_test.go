package bus

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAReaderSlowsOnlyUnderLoadAndCanBeHurried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const burst = 5
		pace, began := NewPace(time.Minute, burst), time.Now()
		want := func(step string, elapsed time.Duration) {
			if time.Since(began).Round(time.Millisecond) != elapsed {
				t.Errorf("%s ended after %v", step, time.Since(began))
			}
		}
		for range burst {
			pace.rest(t.Context())
		}
		want("a burst", 0)
		pace.rest(t.Context())
		want("one more", time.Minute)
		go func() { pace.hurry <- struct{}{} }()
		pace.rest(t.Context())
		want("a hurried one", time.Minute)
		pace.rest(t.Context())
		want("the one after it", 2*time.Minute)
	})
}
