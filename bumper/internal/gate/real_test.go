package gate_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/bumper/internal/engine"
	"github.com/imagebump/imagebump/bumper/internal/launch"
	"github.com/imagebump/imagebump/bumper/internal/product"
	"github.com/imagebump/imagebump/bumper/internal/recipe"
	"github.com/imagebump/imagebump/bumper/internal/site"
	"github.com/imagebump/imagebump/internal/base/clock"
	"github.com/imagebump/imagebump/internal/base/upstream"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

// TestBothReadersOnInferenceX needs clones, which variables name.
func TestBothReadersOnInferenceX(t *testing.T) {
	recipes, engines, dir := os.Getenv("IMAGEBUMP_INFERENCEX"), os.Getenv("IMAGEBUMP_ENGINES"), t.TempDir()
	if recipes == "" || engines == "" {
		t.Skip("skipped: IMAGEBUMP_INFERENCEX and IMAGEBUMP_ENGINES name no clones")
	}
	sandboxtest.Must(t, exec.CommandContext(t.Context(), "sh", "-c", `git -C "$0" archive 843c6254 configs benchmarks | tar -x -C "$1"`, recipes, dir).Run())
	source, err := upstream.New(engines, "", clock.OrSystem(nil))
	sandboxtest.Must(t, err)
	defer source.Close()
	scanner := recipe.New(os.DirFS(dir), site.Selection{}, recipe.Layout(bumper.DefaultRules().Layout))
	scanner.ReadsFlags = true
	pins, err := scanner.Pins([]string{"configs/amd-master.yaml", "configs/nvidia-master.yaml"})
	sandboxtest.Must(t, err)

	library, unknown := engine.NewLibrary(source), map[string]int{}
	var tracked, resolved, found, accepted int
	for _, p := range pins {
		home := product.Tracked().Of(p.Image)
		if home == nil {
			continue
		}
		tracked++
		flags := launch.FlagsOf(p.Launches(), home.Engine)
		if len(flags) > 0 {
			resolved++
		}
		if accepts, err := library.Version(home, home.Parse(p.Image.Tag)).Flags(t.Context()); err == nil {
			for _, flag := range flags {
				found++
				if accepts.Lookup(flag.Name) != nil {
					accepted++
				} else {
					unknown[flag.Name]++
				}
			}
		}
	}
	t.Logf("%d of %d tracked recipes pass flags; %d of %d flags are accepted, but not %v", resolved, tracked, accepted, found, unknown)
	if resolved*100 < tracked*85 || accepted*100 < found*99 || found == 0 {
		t.Error("want 85% and 99%")
	}
}
