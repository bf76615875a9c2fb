package engine

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// Images reads what an image's config says. It is called concurrently, and often with the same arguments.
type Images interface {
	Config(ctx context.Context, repository, identifier string) (ImageConfig, error)
}

// An ImageConfig is the variables and labels of an image.
type ImageConfig struct{ Env, Labels map[string]string }

// built is what an image says of itself.
type built struct {
	commit, cuda string
	gpus         []string
	doubt        error // Why it has no commit.
}

// Asked returns the version with what its image says, if its tag does not name the source.
// The identifier is a tag or a digest.
func (v Version) Asked(ctx context.Context, identifier string) Version {
	if v.Revision() != "" || v.library.images == nil || !v.HasSource() {
		return v
	}
	v.isDigest = v.Tag.Name == "" && identifier != ""
	config, err := v.library.images.Config(ctx, v.Product.Repository, cmp.Or(identifier, "latest"))
	if err != nil {
		v.built.doubt = text.ImageUnreadable(err)
		return v.byLead(ctx)
	}
	v.built = builtFrom(config, v.Product.Engine)
	// A floating tag without a digest may be another image where it runs.
	v.standsIn = v.Tag.Kind == tag.Floating && !strings.Contains(identifier, ":")
	return v.byLead(ctx)
}

var hashInTag = regexp.MustCompile(`(?:^|[-_.])g?([0-9a-f]{7,40})(?:$|[-_.])`)

// byLead takes a commit in a custom tag for the version, roughly, if upstream has that commit.
func (v Version) byLead(ctx context.Context) Version {
	hash := firstGroup(hashInTag, v.Tag.Name)
	if v.Revision() != "" || !strings.ContainsAny(hash, "abcdef") {
		return v
	}
	if _, err := v.library.source.Resolve(ctx, v.Product.Upstream, hash); err == nil {
		v.built.commit, v.standsIn = hash, true
	}
	return v
}

var isRelease = regexp.MustCompile(`^\d+\.\d+\.\d+(\.post\d+)?$`).MatchString

var isCapability = regexp.MustCompile(`^\d{1,2}\.\d[af]?(\+PTX)?$`).MatchString

// builtFrom takes nothing from a config that is not a plain hash or number, since anybody may have written it.
func builtFrom(config ImageConfig, engine string) (b built) {
	b.cuda = leadingNumber.FindString(config.Env["CUDA_VERSION"])
	if gpus := strings.Fields(strings.ReplaceAll(config.Env["TORCH_CUDA_ARCH_LIST"], ";", " ")); len(lists.Where(gpus, isCapability)) == len(gpus) {
		b.gpus = lists.First(gpus, 30)
	}
	// org.opencontainers.image.revision is no help: a derived image gives it the commit of its own repository.
	commit, found := lists.Find([]string{config.Labels["ai."+engine+".build.commit"], config.Env[strings.ToUpper(engine)+"_BUILD_COMMIT"]}, isHash)
	if version := strings.TrimPrefix(config.Env[strings.ToUpper(engine)+"_VERSION"], "v"); !found && isRelease(version) {
		commit, found = "v"+version, true
	}
	if b.commit = commit; !found {
		b.doubt = text.ErrNoCommit
	}
	return b
}

// CUDA returns the version of the image's, as in 12.9: by its config, by its tag, or by the source.
func (v Version) CUDA(ctx context.Context) (string, error) {
	token, isNamed := strings.CutPrefix(v.Tag.Variant.Toolkit, "cu")
	switch {
	case v.Toolkit() == ROCm || v.Toolkit() == CPU:
		return "", text.ErrNotCUDA
	case v.built.cuda != "":
		return v.built.cuda, nil
	case isNamed && len(token) == 3:
		return token[:2] + "." + token[2:], nil
	case !v.IsStock():
		return "", text.ErrNotStock
	}
	builds, err := v.Builds(ctx)
	if err != nil {
		return "", err
	}
	return builds.CUDA, nil
}

// Build returns what the image is built for on a CPU.
func (v Version) Build(ctx context.Context, cpu string) (Build, error) {
	cuda, err := v.CUDA(ctx)
	switch {
	case err != nil:
		return Build{}, err
	case len(v.built.gpus) > 0:
		return Build{CUDA: cuda, GPUs: v.built.gpus}, nil
	case !v.IsStock():
		return Build{}, text.ErrNotStock
	}
	builds, err := v.Builds(ctx)
	if err != nil {
		return Build{}, err
	}
	return builds.For(cuda, cpu), nil
}

// Toolkit is "cuda" or "rocm", or "" where the image does not say.
func (v Version) Toolkit() string { return v.Product.GPUOf(v.Tag) }

// IsStock reports whether the image was built as the engine's own source says.
func (v Version) IsStock() bool { return v.IsUnchanged() && (!v.Product.IsOther || v.Product.IsMirror) }

// IsUnchanged reports whether the engine in the image is that of its source, as far as its tag tells.
func (v Version) IsUnchanged() bool {
	isCommit := v.built.commit != "" && v.Tag.Name == v.built.commit
	return isCommit || v.Tag.Kind != tag.Custom && !v.Tag.IsGeneric
}

// Entry returns what the image runs by itself, or [SomeServer] if that is not known.
func (v Version) Entry(ctx context.Context) Entry {
	if !v.IsStock() {
		return SomeServer
	}
	builds, err := v.Builds(ctx)
	if err != nil {
		return SomeServer
	}
	return builds.Entries[v.Toolkit()]
}
