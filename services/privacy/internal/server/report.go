package server

import (
	"log/slog"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/internal/model/source"
	"github.com/dataprism-go/dataprism/internal/platform/service"
	"github.com/dataprism-go/dataprism/internal/protect/engine"
)

// reporter tells the operator of sources that do not fit their catalogue, in its words alone.
type reporter struct {
	log                   *slog.Logger
	refused, unclassified *prometheus.CounterVec
	// logged holds each driftPlace that is in the log already. The catalogue bounds them.
	logged sync.Map
}

type driftPlace struct {
	source string
	entity catalog.EntityType
	auditlog.Drift
}

func newReporter(p *service.Process) *reporter {
	return &reporter{
		log:          p.Log,
		refused:      p.Counter("privacy_sources_refused_total", "Source replies that were refused.", "source", "reason"),
		unclassified: p.Counter("privacy_unclassified_total", "Places in replies that no rule covers, by the nearest catalogue field.", "source", "entity", "field"),
	}
}

func (r *reporter) report(call *engine.Call, sources []auditlog.SourceRecord) {
	entity := call.Requested.Type
	for _, record := range sources {
		if record.Status == source.Refused {
			r.refused.WithLabelValues(record.Name, string(record.Reason)).Inc()
			r.log.Warn("refused a source", "call", call.ID, "source", record.Name, "entity", entity, "reason", record.Reason, "field", record.Field)
		}
		for _, drift := range record.Unclassified {
			r.unclassified.WithLabelValues(record.Name, string(entity), drift.Field).Inc()
			if _, again := r.logged.LoadOrStore(driftPlace{record.Name, entity, drift}, nil); !again {
				r.log.Warn("a source has gone beyond its catalogue; see dataprism catalog drift", "call", call.ID, "source", record.Name, "entity", entity,
					"field", drift.Field, "new", drift.New, "after", drift.After, "other_value", drift.OtherValue, "found", drift.Found)
			}
		}
	}
}
