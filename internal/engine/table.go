package engine

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/imagebump/imagebump/internal/memo"
	"github.com/imagebump/imagebump/internal/text"
)

// The table has releases.tsv, and for each engine and fact a file with a line for each release:
// its commit, a tab, and the fact as the cache would have it. Neighbours hardly differ, so it compresses well.
//
//go:embed table
var table embed.FS

const releasesFile = "releases.tsv"

// releases has the commit of each tag, by repository.
var releases = sync.OnceValue(func() map[string]map[string]string {
	data, _ := table.ReadFile("table/" + releasesFile) // It is embedded.
	all := map[string]map[string]string{vllm: {}, sglang: {}}
	for line := range strings.Lines(string(data)) {
		if columns := strings.Fields(line); len(columns) >= 3 && all[columns[0]] != nil {
			all[columns[0]][columns[1]] = columns[2]
		}
	}
	return all
})

const flagsFile = "flags.tsv"

var enginesByFlag = sync.OnceValue(func() map[string][]string {
	data, _ := table.ReadFile("table/" + flagsFile) // It is embedded.
	all := map[string][]string{}
	for line := range strings.Lines(string(data)) {
		if columns := strings.Fields(line); len(columns) == 2 && !ofManyPrograms.MatchString(columns[1]) {
			all[columns[1]] = append(all[columns[1]], columns[0])
		}
	}
	return all
})

// ofManyPrograms matches the engines' flags that clients, routers and other servers have too, such as any of one word.
var ofManyPrograms = regexp.MustCompile(`^--([a-z0-9]+|(log|ssl|api|hf|tls|model|tokenizer|master|node|root|download|random|chat|otlp|metrics|grpc|health|cuda|base|batch)-[a-z]+` +
	`|trust-remote-code|served-model-name|no-[a-z]+|[a-z]+-(path|dir|file|port|size|url|name|type|timeout|interval|addr|host|mode|format|backend)|enable-(metrics|trace|ssl)|max-(concurrency|tokens))$`)

// WithFlag returns the engines that have ever had a flag, unless other programs commonly have it too.
func WithFlag(name string) []string { return enginesByFlag()[strings.ReplaceAll(name, "_", "-")] }

func factFile(repository, format string) string { return path.Base(repository) + "." + format + ".zst" }

var factsByCommit memo.Once[string, map[string][]byte]

func builtInFact(repository, commit, format string) []byte {
	return factsByCommit.Get(factFile(repository, format), func(name string) map[string][]byte {
		packed, _ := table.ReadFile("table/" + name) // A test sees that each is there and whole.
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		defer decoder.Close()
		data, _ := decoder.DecodeAll(packed, nil)
		facts := map[string][]byte{}
		for line := range bytes.Lines(data) {
			commit, fact, _ := bytes.Cut(line, []byte("\t"))
			facts[string(commit)] = fact
		}
		return facts
	})[commit]
}

// Builtin is a source that answers from the table where it can. Its zero value has nothing else.
type Builtin struct {
	Live Source
	// IsUpstream says that Live is the engines' own home, whose tags are the table's.
	IsUpstream bool
	// WantsNewest asks upstream for its tags too, since it may have made releases since.
	WantsNewest bool
}

func (b Builtin) trustsTable() bool { return b.Live == nil || b.IsUpstream }

// Tags implements [Source].
func (b Builtin) Tags(ctx context.Context, repository string) (names []string, err error) {
	if b.Live != nil && (b.WantsNewest || !b.IsUpstream) {
		names, err = b.Live.Tags(ctx, repository)
	}
	if b.trustsTable() {
		names = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(names, maps.Keys(releases()[repository])))))
	}
	return names, err
}

// Resolve implements [Source].
func (b Builtin) Resolve(ctx context.Context, repository, revision string) (string, error) {
	listed := releases()[repository][revision]
	switch {
	case listed != "" && b.trustsTable():
		return listed, nil
	case b.Live == nil:
		return "", text.NotBuiltIn(revision)
	}
	commit, err := b.Live.Resolve(ctx, repository, revision)
	if err != nil && listed != "" && !errors.Is(err, text.ErrSourceFailed) {
		return listed, nil
	}
	return commit, err
}

// Contains implements [Source].
func (b Builtin) Contains(ctx context.Context, repository, commit, ancestor string) (bool, error) {
	if b.Live == nil {
		return false, text.NotBuiltIn(ancestor)
	}
	return b.Live.Contains(ctx, repository, commit, ancestor)
}

// Extract implements [Source].
func (b Builtin) Extract(ctx context.Context, repository, commit string, q Query) ([]byte, error) {
	isListed := slices.Contains(slices.Collect(maps.Values(releases()[repository])), commit)
	switch {
	case isListed && builtInFact(repository, commit, q.Name) != nil:
		return builtInFact(repository, commit, q.Name), nil
	case b.Live == nil:
		return nil, text.NotBuiltIn(commit)
	}
	return b.Live.Extract(ctx, repository, commit, q)
}
