//go:build e2e

package memory_test

import (
	"testing"

	"github.com/agentteam/agentteam/server/store/storetest"
)

func TestMain(m *testing.M) { storetest.RunOnPostgres(m) }
