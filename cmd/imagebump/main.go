// Imagebump keeps the container images of LLM benchmark recipes fresh.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() { os.Exit(process(context.Background())) }

func process(ctx context.Context) int {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal kills.
	return execute(ctx, processEnv(), os.Args[1:])
}
