package gitops_test

import (
	"context"
	"fmt"

	"github.com/imagebump/imagebump/gitops"
)

// wanted is as much of a Source as a preview needs.
type wanted struct{ gitops.Source }

func (wanted) Has(string, string) bool { return false }

func (wanted) Changes() (changes []gitops.Change) {
	for _, family := range []string{"orca-b200", "heron-b200"} {
		changes = append(changes, gitops.Change{
			Family: family, Branch: "imagebump/" + family + "-v2",
			Targets: []gitops.Target{{Key: family, SKU: "b200", From: "engine:v1", To: "engine:v2", Trial: "engine:v2 on b200"}},
		})
	}
	return changes
}

func Example() {
	for _, outcome := range gitops.Preview(context.Background(), wanted{}, gitops.DefaultPolicy()) {
		fmt.Printf("%s %s: %s\n", outcome.Action, outcome.Family, outcome.Message)
	}
	// Output:
	// open orca-b200: a newer image is proven
	// wait heron-b200: the canary orca-b200 goes first for this image and SKU
}
