package server

import (
	"cmp"
	"context"
	"errors"
	"time"

	detectorv1 "github.com/dataprism-go/dataprism/gen/dataprism/detector/v1"
	"github.com/dataprism-go/dataprism/internal/base/identity"
	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/platform/privacyconfig"
	"github.com/dataprism-go/dataprism/internal/platform/rpc"
	"github.com/dataprism-go/dataprism/internal/platform/service"
	"github.com/dataprism-go/dataprism/internal/protect/detectors"
	"github.com/dataprism-go/dataprism/internal/protect/text/detect"
)

const pluginTimeout = 5 * time.Second

// dialPlugins returns nil if there are none. A plugin is no condition for being
// ready: without it only free text is withheld.
func dialPlugins(p *service.Process, configs yamlconf.Map[privacyconfig.Plugin]) (func(context.Context, []string) ([][]detect.Span, bool), error) {
	if len(configs) == 0 {
		return nil, nil
	}
	failures := p.Counter("privacy_detector_failures_total", "Calls whose free text was withheld because a plugin failed.", "plugin")
	plugins := detectors.Plugins{Log: p.Log, Failed: func(name string) { failures.WithLabelValues(name).Inc() }}
	for _, entry := range configs {
		if entry.Value.Address == "" {
			return nil, p.Fault("detector_plugins", errors.New("each plugin needs an address"))
		}
		conn, err := rpc.Dial(p.Identity, identity.Name("plugin/"+entry.Key), string(entry.Value.Address))
		if err != nil {
			return nil, p.Fault("detector_plugins", err)
		}
		p.OnClose(func() { _ = conn.Close() })
		plugins.All = append(plugins.All, detectors.Plugin{
			Name: entry.Key, Client: detectorv1.NewDetectorServiceClient(conn), Timeout: cmp.Or(entry.Value.Timeout.Std(), pluginTimeout),
		})
	}
	return plugins.Detect, nil
}
