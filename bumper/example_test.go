package bumper_test

import (
	"context"
	"fmt"
	"testing/fstest"
	"time"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/registry"
)

func Example() {
	box, _ := sandbox.New(time.Now()) // A stand-in for Docker Hub.
	defer box.Close()
	for _, tag := range []string{"v0.18.0-cu130", "v0.21.0", "v0.21.0-ubuntu2404"} {
		box.Registry.Push("vllm/vllm-openai", tag, time.Now().AddDate(0, -1, 0), "amd64", "arm64")
	}
	reg, _ := registry.New(registry.Options{HubURL: box.URL(sandbox.HubAPI), RegistryURL: box.URL(sandbox.RegistryAPI)})

	tree, err := bumper.Load(fstest.MapFS{"configs/nvidia-master.yaml": {Data: []byte(`
orca-b200:  {runner: b200,  image: "vllm/vllm-openai:v0.18.0-cu130"}
orca-gb200: {runner: gb200, image: "vllm/vllm-openai:v0.18.0-cu130"}
`)}}, bumper.DefaultRules())
	if err != nil {
		panic(err)
	}
	plan, err := tree.Plan(context.Background(), reg, time.Now())
	if err != nil {
		panic(err)
	}
	for _, r := range plan.Recipes {
		fmt.Println(r.Key, r.Status, r.Target)
	}
	// Output:
	// orca-b200 update vllm/vllm-openai:v0.21.0
	// orca-gb200 update vllm/vllm-openai:v0.21.0-ubuntu2404
}
