package listed_test

import (
	"testing"

	"github.com/imagebump/imagebump/bumper/internal/launch/launchtest"
)

func TestFixtures(t *testing.T) { launchtest.Fixtures(t) }
