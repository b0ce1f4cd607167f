package fanout

import (
	"reflect"
	"testing"

	"github.com/dataprism-go/dataprism/internal/base/yamlconf"
	"github.com/dataprism-go/dataprism/internal/model/catalog"
	"github.com/dataprism-go/dataprism/services/orchestrator/internal/driver/plugin"
)

func TestEveryConnectorHasADriver(t *testing.T) {
	drivers := listDrivers(plugin.NewConnections(nil))
	kinds := yamlconf.ShapeOf(reflect.TypeFor[catalog.Connector]()).Keys
	for _, kind := range kinds {
		if drivers[kind.Type] == nil {
			t.Errorf("%s has no driver; add a constructor that takes %s to listDrivers", kind.Name, kind.Type)
		}
	}
	if len(drivers) != len(kinds) {
		t.Errorf("there are %d drivers for %d connectors", len(drivers), len(kinds))
	}
}
