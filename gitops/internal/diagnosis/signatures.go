package diagnosis

import "regexp"

// The first that matches names the cause. A bad image also leaves its .sqsh file
// missing, and a crashed engine its port in use, so those two come last.
var signatures = []Signature{
	sign(Cluster, `enroot-aufs2ovlfs: failed to set capabilities`),
	sign(Cluster, `No space left on device`),
	sign(Cluster, `permission denied while trying to connect to the docker (API|daemon)`),
	sign(Image, `manifest unknown`),
	sign(Image, `no matching manifest`),
	sign(Image, `exec format error`),
	sign(Engine, `unrecognized arguments`),
	sign(Engine, `CUDA out of memory`),
	sign(Engine, `HSA_STATUS_ERROR_OUT_OF_RESOURCES`),
	sign(Engine, `CUDA_ERROR_ILLEGAL_ADDRESS`),
	sign(Cluster, `\.sqsh\b.*(no such file|not found|does not exist|missing)|(no such file|not found|does not exist|missing|cannot find).*\.sqsh\b`),
	sign(Cluster, `Address already in use`),
}

func sign(cause Cause, pattern string) Signature {
	return Signature{Pattern: regexp.MustCompile("(?i)" + pattern), Cause: cause}
}
