package upstream

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/imagebump/imagebump/internal/memo"
)

// Images keeps what images say of themselves, by digest. To ask one costs a pull, so a run asks only a few.
type Images struct {
	cache   cache
	answers memo.Map[string, []byte]
	pulls   atomic.Int32
}

const mostPulls = 20

// NewImages takes a folder for the cache, which may be empty.
func NewImages(cacheDir string) *Images { return &Images{cache: cacheOf(cacheDir, "images", "")} }

// Remember returns what pull gave for a digest, in this run or an earlier one.
func (i *Images) Remember(ctx context.Context, digest string, pull func() ([]byte, error)) ([]byte, error) {
	return i.answers.Get(ctx, digest, func() ([]byte, error) {
		key := checksum(digest, nil)
		if known, _ := i.cache.get("", key); len(known) > 0 {
			return known, nil
		}
		if i.pulls.Add(1) > mostPulls {
			return nil, fmt.Errorf("a run asks at most %d images, and the next run goes on", mostPulls)
		}
		answer, err := pull()
		if err == nil {
			i.cache.put("", key, answer)
		}
		return answer, err
	})
}
