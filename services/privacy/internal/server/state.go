package server

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/dataprism-go/dataprism/internal/format/auditlog"
	"github.com/dataprism-go/dataprism/internal/platform/bus"
	"github.com/dataprism-go/dataprism/internal/platform/integrity"
	"github.com/dataprism-go/dataprism/internal/platform/ledger"
	"github.com/dataprism-go/dataprism/internal/platform/service"
	"github.com/dataprism-go/dataprism/internal/platform/state"
)

// openState joins the shared state, and ties it to the audit log, the readiness check and the metrics.
func openState(p *service.Process, conn *bus.Conn, audit *auditlog.Writer) (*state.Store, *ledger.Ledger) {
	vouch := func(ctx context.Context) (auditlog.Position, error) {
		return conn.Vouch(ctx, bus.VouchRequest{Writer: audit.ID()})
	}
	monitor := integrity.NewMonitor(conn, vouch, p.Log)
	audit.Stamp(monitor.Position)
	budgets := ledger.New(conn, monitor, p.Log)
	p.OnClose(budgets.Close)
	shared := state.New(monitor, budgets)

	p.NeedThat(shared.Ready)
	p.Warn(func() error { return monitor.Generation().Damage() })
	gauge := func(name, help string, value func(integrity.Generation) float64) {
		options := prometheus.GaugeOpts{Name: name, Help: help}
		p.Metrics.NewGaugeFunc(options, func() float64 { return value(monitor.Generation()) })
	}
	gauge("dataprism_privacy_state_generation", "The generation of the shared state, or 0 until audit has vouched for it.",
		func(g integrity.Generation) float64 { return float64(g.Number()) })
	gauge("dataprism_privacy_damaged_scopes", "Scopes whose calls are refused because their state is damaged.",
		func(g integrity.Generation) float64 { return float64(len(g.Damaged)) })
	gauge("dataprism_privacy_state_lost", "1 while every call is refused because the shared state is lost.",
		func(g integrity.Generation) float64 {
			if g.Lost != "" {
				return 1
			}
			return 0
		})
	return shared, budgets
}
