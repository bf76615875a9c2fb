package upstream

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestTheCacheDropsWhatWasLongestUnused(t *testing.T) {
	dir := t.TempDir()
	c := cacheOf(dir, "source", "")
	for age, key := range []string{"new", "old", "oldest"} {
		c.put("r", key, make([]byte, 1000))
		then := time.Now().AddDate(0, 0, -2-age)
		if err := os.Chtimes(c.path("r", key), then, then); err != nil {
			t.Fatal(err)
		}
	}
	foreign := filepath.Join(dir, "notes")
	if err := os.WriteFile(foreign, make([]byte, 9000), 0o600); err != nil {
		t.Fatal(err)
	}
	c.get("r", "oldest")
	trim(dir, 2500)
	for path, want := range map[string]bool{c.path("r", "new"): true, c.path("r", "old"): false, c.path("r", "oldest"): true, foreign: true} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s is kept: %v, want %v", path, err == nil, want)
		}
	}
}
