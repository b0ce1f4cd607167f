package endpoint

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/dataprism-go/dataprism/internal/base/inflight"
	"github.com/dataprism-go/dataprism/internal/model/refusal"
	"github.com/dataprism-go/dataprism/internal/model/tool"
)

func TestWithoutMemoryOnlyLargeRequestsAndAnswersAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const capacity = 64 << 10
		g := newGateway(t)
		pool := inflight.NewPool(capacity)
		g.handler.(*endpoint).memory = pool
		other := pool.Hold("other")
		if !other.TryGrow(2 * capacity) {
			t.Fatal("the overdraft is taken")
		}
		if g.result(ordinaryCall()).IsError {
			t.Error("a small call was refused")
		}

		padding := strings.Repeat("x", capacity)
		if w := g.send(toolCall(tool.GetEntityContext, `{"subjectId":"`+padding+`"}`)); w.Code != http.StatusServiceUnavailable {
			t.Errorf("a large request got %d", w.Code)
		}
		g.gather = func() ([]byte, error) { return sealAnswer(g.callKey, `{"note":"`+padding+`"}`) }
		g.wantRefusal(refusal.Unavailable, ordinaryCall())
		g.wantDenials(overloaded, overloaded)

		other.Release()
		if g.result(ordinaryCall()).IsError {
			t.Error("a large answer was refused though the memory is free")
		}
	})
}
