package main

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func worldWithConfig(t *testing.T, config string, files sandbox.Files) *world {
	files[settings] = config
	return worldOf(t, sandboxtest.New(t, twoImages), files)
}

func (o output) pins() []string {
	return lists.Map(o.Recipes, func(r bumper.Result) string { return fmt.Sprint(r.File, ":", r.Line, " ", r.Reason) })
}

func pod(image string) string { return "kind: Pod\nspec: {containers: [{image: '" + image + "'}]}\n" }

func TestATagThatAnotherFileSets(t *testing.T) {
	t.Parallel()
	files := sandbox.Files{
		"c/compose.yaml": "services: {a: {image: '" + vllm + ":${TAG:-v0.19.0}'}}", "c/.env": "TAG=v0.20.0\n",
		"t/main.tf": `image = "` + vllm + `:${var.v}"`, "t/variables.tf": `variable "v" { default = "v0.19.0" }`, "t/terraform.tfvars": `v = "v0.20.0"`,
		"r/tasks/main.yml": "- image: '" + vllm + ":{{ v }}'", "r/defaults/main.yml": "v: v0.20.0\n",
	}
	w := worldWithConfig(t, "", files)
	same(t, []string{"c/.env:1 requested", "r/defaults/main.yml:1 requested", "t/terraform.tfvars:1 requested"}, w.call(0, "bump vllm latest --local --yes").pins())
	for name, before := range files {
		same(t, strings.ReplaceAll(before, "v0.20.0", "v0.21.0"), readFile(t, w.dir, name))
	}
}

func TestComposeSaysWhichPlatformADeadPinNeeds(t *testing.T) {
	t.Parallel()
	w := worldWithConfig(t, "", sandbox.Files{"compose.yaml": "services: {a: {platform: linux/arm64, image: '" + vllm + ":v0.1.0'}}"})
	w.Registry.Push(vllm, "v0.22.0", sandboxtest.Today.AddDate(0, 0, -5), "amd64")
	same(t, vllm+":v0.21.0", w.call(0, "report").Recipes[0].Target)
}

func TestLoneCRsAreNamed(t *testing.T) {
	t.Parallel()
	w := worldWithConfig(t, "", sandbox.Files{"Dockerfile": "# Why.\rFROM " + vllm + ":v0.20.0\r"})
	contains(t, w.execute(t.Context(), "report").stderr, "Dockerfile has a lone CR")
}

// otherRegistry pages and signs in otherwise than Docker Hub. It returns the name of a repository there.
func otherRegistry(t *testing.T, path, tags string) (*sandbox.Sandbox, string) {
	box := sandboxtest.New(t, "")
	box.Registry.PagesByToken = true
	for tag := range strings.FieldsSeq(tags) {
		box.Registry.Push(path, tag, sandboxtest.Today.AddDate(0, 0, -9), "amd64", "arm64")
	}
	return box, strings.TrimPrefix(box.URL(sandbox.RegistryAPI), "http://") + "/" + path
}

func TestAMirrorIsListedAndThenTrackedByInit(t *testing.T) {
	t.Parallel()
	box, mirror := otherRegistry(t, "hub/vllm-openai", "v0.19.0 v0.20.0 v0.20.0-cu129 v0.21.0 v0.21.0-cu129")
	w := vllmWorld(t, "", sandbox.Files{"a.sh": "docker run " + mirror + ":v0.20.0-cu129 m --gone\ndocker run ours/vllm-router:v1.0\ncurl vllm-service:8000/vllm/a:1\n"})
	same(t, []string{"a.sh:1 untracked", "a.sh:2 untracked"}, w.call(0, "report").pins())
	contains(t, w.execute(t.Context(), "report").stdout, "- {repository: "+mirror+", engine: vllm}")
	same(t, 0, len(box.Requests()))

	said := w.execute(t.Context(), "init", "--force").stdout + readFile(t, w.dir, settings) + readFile(t, w.dir, ".github/workflows/imagebump.yml")
	same(t, "", regexp.MustCompile(`(?i)inferencex|sweep|canary|recipe|actions: write|router, engine`).FindString(said))
	r := w.call(0, "report").Recipes[0]
	same(t, "flag-rejected "+mirror+":v0.21.0-cu129", r.Reason+" "+r.Target)

	writeFiles(t, w.dir, sandbox.Files{settings: "images: [{repository: '" + mirror + "'}]"})
	contains(t, w.call(0, "report").stderr, "add `engine: vllm`")
}

func TestAVendorsVersionIsNotTheEngines(t *testing.T) {
	t.Parallel()
	_, lmcache := otherRegistry(t, "lmcache/vllm-openai", "v0.20.0 v0.21.0")
	_, amd := otherRegistry(t, "amd/vllm", "rocm7_vllm_0.20.0_20260101 rocm7_vllm_0.21.0_20260201")
	box, nvidia := otherRegistry(t, "nvidia/vllm", "25.09-py3 25.10-py3 25.11-igpu")
	for tag, version := range map[string]string{"25.09-py3": "0.20.0", "25.10-py3": "0.21.0"} {
		box.Registry.PushBuilt("nvidia/vllm", tag, sandboxtest.Today.AddDate(0, 0, -9), sandbox.Build{Env: []string{"VLLM_VERSION=" + version}}, "amd64")
	}
	config, script := "images:\n", ""
	for _, image := range []string{lmcache + ":v0.20.0", nvidia + ":25.09-py3", amd + ":rocm7_vllm_0.21.0_20260201"} {
		config += "- {engine: vllm, repository: '" + image[:strings.LastIndex(image, ":")] + "'}\n"
		script += "docker run " + image + " vllm serve m --gone\n"
	}
	w := vllmWorld(t, config, sandbox.Files{"a.sh": script})
	o := w.call(0, "report")
	same(t, []string{"a.sh:1 newer-release", "a.sh:2 flag-rejected", "a.sh:3 up-to-date"}, o.pins())
	contains(t, o.stdout, "not checked: v0.21.0 names no version")
	same(t, "warning not-checked:1, warning flag-rejected:3", w.call(0, "lint").findings())
}

func TestAPullThroughMirrorTakesItsTagsFromUpstream(t *testing.T) {
	t.Parallel()
	box, mirror := otherRegistry(t, "cache/engine", "v0.20.0 v0.21.0")
	defer box.Inject(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/tags/list") {
			t.Error("the mirror's own list was read")
		}
		next.ServeHTTP(rw, r)
	}, sandbox.RegistryAPI)()
	w := worldWithConfig(t, "images: [{repository: '"+mirror+"', upstream: "+vllm+"}]", sandbox.Files{"a.yaml": pod(mirror + ":v0.20.0")})
	r := w.call(0, "report").Recipes[0]
	same(t, mirror+":v0.21.0 "+box.Registry.Digest("cache/engine", "v0.21.0", ""), r.Target+" "+r.Digest)

	w.release("v0.22.0") // The mirror does not serve it.
	same(t, mirror+":v0.21.0", w.call(0, "report").Recipes[0].Target)
}

func TestARegistryThatRefusesUsCostsOnlyItsOwnPins(t *testing.T) {
	t.Parallel()
	box, private := otherRegistry(t, "org/vllm", "v0.20.0")
	box.Registry.Password = "secret"
	w := worldWithConfig(t, "images: [{repository: '"+private+"', engine: vllm}]", sandbox.Files{"a.yaml": pod(private + ":v0.20.0"), "b.yaml": pod(vllm + ":v0.20.0")})
	o := w.call(1, "report")
	same(t, []string{"a.yaml:2 lookup-failed", "b.yaml:2 newer-release"}, o.pins())
	contains(t, o.stderr, "docker login 127.0.0.1:")
}

func stages() sandbox.Files {
	return sandbox.Files{"staging/a.yaml": pod(vllm + ":v0.20.0"), "prod/a.yaml": pod(vllm + ":v0.20.0")}
}

func TestProductionTakesWhatStagingHasMerged(t *testing.T) {
	t.Parallel()
	w := worldWithConfig(t, "groups: [{name: staging, pins: staging}, {name: prod, pins: prod, follows: staging}]", stages())
	contains(t, w.run("staging/a.yaml open newer-image").Recipes[0].Message, "waits for the group staging")
	w.Merge(1)
	w.release("v0.22.0")
	w.run("prod/a.yaml open newer-image", "staging/a.yaml open newer-image")
	same(t, pod(vllm+":v0.21.0"), w.Read(w.openPulls()[0].Head, "prod/a.yaml"))
	same(t, pod(vllm+":v0.22.0"), w.Read(w.openPulls()[1].Head, "staging/a.yaml"))

	for config, says := range map[string]string{"follows: b}]": "is no group", "follows: a}]": "follows itself", "}, {name: a, pins: b}]": "two groups"} {
		writeFiles(t, w.dir, sandbox.Files{settings: "groups: [{name: a, pins: a, " + config})
		contains(t, w.execute(t.Context(), "report").stderr, says)
	}
}

func TestAFilteredRunSaysThatItsFamilyIsTaken(t *testing.T) {
	t.Parallel()
	w := worldWithConfig(t, "", stages())
	w.call(0, "run staging")
	o := w.call(0, "run prod")
	contains(t, fmt.Sprint(o.actions())+o.stdout, "prod/a.yaml wait open-pr", "groups")
}

func TestAMirrorHasUpstreamsDatesAndKeepsWhatThatHasLost(t *testing.T) {
	t.Parallel()
	box, mirror := otherRegistry(t, "cache/engine", "v0.19.0")
	box.Registry.Push("cache/engine", "v0.21.0", sandboxtest.Today, "amd64", "arm64") // It was cached today.
	w := worldWithConfig(t, "images: [{repository: '"+mirror+"', upstream: "+vllm+"}]", sandbox.Files{"a.yaml": pod(mirror + ":v0.19.0")})
	r := w.call(0, "report").Recipes[0]
	same(t, "newer-release false", fmt.Sprint(r.Reason, " ", r.Missing))
	same(t, true, r.Pushed.Before(sandboxtest.Today.AddDate(0, 0, -20)))
	contains(t, w.execute(t.Context(), "bump", "vllm", "v0.19.0", "--exact", "--local", "--dry-run").stdout, "1 current")
}

func TestAMirrorThatListsOnlyItsCacheIsNotUpToDate(t *testing.T) {
	t.Parallel()
	box, mirror := otherRegistry(t, "hub/vllm/vllm-openai", "v0.20.0 v0.21.0")
	defer box.Inject(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/tags/list") {
			_, _ = rw.Write([]byte(`{"tags": ["v0.20.0"]}`))
			return
		}
		next.ServeHTTP(rw, r)
	}, sandbox.RegistryAPI)()
	w := worldWithConfig(t, "images: [{repository: '"+mirror+"', engine: vllm}]", sandbox.Files{"a.yaml": pod(mirror + ":v0.20.0")})
	same(t, mirror+":v0.21.0", w.call(0, "report").Recipes[0].Target)
}

func TestAGroupFollowsItsLeadersOwnEngineAndVersion(t *testing.T) {
	t.Parallel()
	const groups = "groups: [{name: staging, pins: [staging]}, {name: prod, pins: ['*'], follows: staging}]"
	for leader, moves := range map[string]bool{vllm + ":v0.21.0": true, vllm + ":v0.22.0": false, sglang + ":v0.21.0": false} {
		w := worldWithConfig(t, groups, sandbox.Files{"staging/a.yaml": pod(leader), "prod/a.yaml": pod(vllm + ":v0.20.0")})
		r := w.call(0, "report prod").Recipes[0]
		same(t, fmt.Sprint(leader, moves), fmt.Sprint(leader, r.Status == "update"))
	}
}
