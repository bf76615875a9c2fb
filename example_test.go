package imagebump_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/imagebump/imagebump"
	"github.com/imagebump/imagebump/bumper"
)

func ExampleProject_Plan() {
	report, err := imagebump.Project{Dir: "../recipes"}.Plan(context.Background(), "sglang", "b200")
	if err != nil {
		log.Fatal(err)
	}
	for _, pin := range report.Pins {
		fmt.Println(pin.Key, pin.Status, pin.Target)
	}
}

func ExampleProject_Bump() {
	project := imagebump.Project{Dir: "../recipes", GitHub: imagebump.GitHub{Token: os.Getenv("GITHUB_TOKEN")}}
	report, err := project.Bump(context.Background(), bumper.Request{Engine: "vllm", Target: "latest"}, func(plan imagebump.Report) error {
		if len(plan.PullRequests) > 3 {
			return errors.New("too many sweeps")
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, pull := range report.PullRequests {
		fmt.Println(pull.URL)
	}
}

func ExampleProject_Lint() {
	findings, err := imagebump.Project{Dir: "../deployments"}.Lint(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range findings {
		fmt.Printf("%s:%d: %s: %s\n", f.File, f.Line, f.Severity, f.Message)
	}
}
