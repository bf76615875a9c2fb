package bumper_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/registry"
)

// Plan a checkout against Docker Hub. This example is compiled and not run.
func Example() {
	tree, err := bumper.Load(os.DirFS("../recipes"), bumper.DefaultRules())
	if err != nil {
		log.Fatal(err)
	}
	hub, err := registry.New(registry.Options{})
	if err != nil {
		log.Fatal(err)
	}
	plan, err := tree.Plan(context.Background(), hub, time.Now())
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range plan.Recipes {
		if r.Reason == bumper.ReasonNewerRelease {
			fmt.Println(r.Key, r.Target)
		}
	}
}
