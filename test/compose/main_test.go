// Package compose tests the deployment in containers. It runs only with
// DATAPRISM_DOCKER=1, which `make test-compose` and `make test-faults` set.
package compose

import (
	"os"
	"testing"

	"github.com/dataprism-go/dataprism/test/stack"
)

func TestMain(m *testing.M) {
	if os.Getenv("DATAPRISM_DOCKER") != "" {
		os.Exit(stack.Main(m))
	}
	os.Exit(m.Run())
}

func needDocker(t *testing.T) {
	t.Helper()
	if os.Getenv("DATAPRISM_DOCKER") == "" {
		t.Skip("needs Docker; run make test-compose or make test-faults")
	}
}
