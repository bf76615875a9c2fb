package launch

import (
	"slices"

	"github.com/imagebump/imagebump/internal/repo/site"
)

// A Container is what a format says of how an image is started, before its command is followed.
type Container struct {
	Name  string
	Image Text
	// Entrypoint takes the place of the image's own, if HasEntrypoint says so.
	Entrypoint    []Text
	HasEntrypoint bool
	Arguments     []Text

	Env     []Assignment // A later one replaces an earlier.
	Mounts  []Mount
	WorkDir string
	GPU     Text
	Machine Machine
	// IsGuess marks one that only looks like a container. What starts it may add or replace words.
	IsGuess bool
	Build   []Text // The commands that ran when the image was built.
	Files   []*site.File
	Gaps    []Gap
}

// A Machine is what a container is known to get. Its zero value says nothing.
type Machine struct {
	GPUs             int
	HasDefaultMemory bool      // Its /dev/shm has 64 MiB.
	Services         []Setting // Those for which Kubernetes gives it variables.
}

// An Assignment gives a variable its value.
type Assignment struct{ Name, Value Text }

// Lookup returns the last value of a variable.
func Lookup(env []Assignment, name string) (Text, bool) {
	for _, a := range slices.Backward(env) {
		if a.Name.Value == name {
			return a.Value, true
		}
	}
	return Text{}, false
}

// A Mount puts files at a path of a container.
type Mount struct {
	Target string
	// Sources are where a file or a folder may lie in the repository, the likeliest first.
	Sources []string
	Content *Text // Of a file that is spelt out, as in a ConfigMap.
}

// A Run is a container, and what came of following its command.
type Run struct {
	Image    Text
	Launches []*Launch // At least one.
	// Others are the flags that went to any program but an engine.
	Others []site.Site
}

// A Unit is the containers of files that belong together, such as a Compose project.
type Unit struct {
	Runs  []Run
	Files []*site.File
	Gaps  []Gap // They may bear on any of the runs.
}
