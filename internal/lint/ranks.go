package lint

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
)

// joinsNodes are the flags with which ranks may lie on other machines.
var joinsNodes = strings.Fields("--nnodes --dist-init-addr --headless --data-parallel-backend --master-addr --use-ray")

// ranksOf returns how many GPUs one replica of a launch takes, or 0 if that is not known, and the flag that says the most.
func ranksOf(read parsed) (int, engine.Use) {
	tensor, pipeline := []string{"--tensor-parallel-size", "--tp-size"}, []string{"--pipeline-parallel-size", "--pp-size"}
	names := slices.Concat(tensor, pipeline)
	if read.number(tensor...) == 1 {
		names = pipeline
	}
	name, _ := lists.Find(names, read.Passes)
	use, _ := read.Last(name)
	return read.number(tensor...) * read.number(pipeline...), use
}

// ranks finds a launch with more of them than its container has GPUs.
var ranks = Rule{Name: "ranks", Judge: func(_ context.Context, p *Pass) error {
	gpus := p.Launch.Machine.GPUs
	if gpus == 0 {
		return nil
	}
	read, err := p.Parsed()
	if err != nil {
		return err
	}
	count, use := ranksOf(read)
	backend, hasBackend := read.Last("--distributed-executor-backend")
	isLocal := !hasBackend || len(backend.Values) == 1 && backend.Values[0].Text == "mp"
	isOneNode := !slices.ContainsFunc(joinsNodes, func(name string) bool { return read.Passes(name) && (name != "--nnodes" || read.number(name) != 1) })
	if count <= gpus || !isLocal || !isOneNode || read.accepts.ChoosesRay && !hasBackend {
		return nil
	}
	at, setting := read.siteOf(use.Name), use.Name.Text+" "+use.Values[0].Text
	if pipeline, isSet := read.Last("--pipeline-parallel-size"); isSet && pipeline.Name.Text != use.Name.Text && len(pipeline.Values) == 1 {
		setting += " " + pipeline.Name.Text + " " + pipeline.Values[0].Text
	}
	f := Fault{
		Rule: reason.GPUsTooFew, Site: at, Subject: use.Name.Text, Path: read.accepts.PathOf(use.Name.Text), Stops: true, Doubt: read.doubtOf(use.Name, use.Values[0]),
		What:   fmt.Sprintf("needs %d GPUs for %s, and the container has %d", count, setting, gpus),
		Advice: "give it more, lower that, or join other nodes with --nnodes", Words: text.GPUsTooFew(setting, count, gpus),
	}
	if p.Launch.Engine == "vllm" {
		f.Advice += " or --distributed-executor-backend ray"
	}
	if len(p.Launch.Gaps)+len(read.Unplaced) > 0 {
		f.Doubt = Incomplete
	}
	p.Report(f)
	return nil
}}
