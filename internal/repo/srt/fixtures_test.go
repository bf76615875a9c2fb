package srt_test

import (
	"testing"

	"github.com/imagebump/imagebump/internal/repo/repotest"
)

func TestFixtures(t *testing.T) { repotest.Fixtures(t) }
