package telemetry

import (
	"log/slog"
	"strings"
	"testing"
)

func TestRecoverLogsThePlaceButNotTheValue(t *testing.T) {
	var log strings.Builder
	recovered := 0
	for _, work := range []func(){func() {}, func() { panic("hunter2") }} {
		func() {
			defer Recover(slog.New(slog.NewJSONHandler(&log, nil)), func() { recovered++ })
			work()
		}()
	}
	if recovered != 1 || strings.Contains(log.String(), "hunter2") || !strings.Contains(log.String(), t.Name()) {
		t.Errorf("recovered %d times and logged %s", recovered, &log)
	}
}
