// Imagebump keeps the container images of LLM benchmark recipes fresh.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"
)

func main() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(384 << 20) // Parsing a file near the limits makes much garbage.
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400) // Most commands end within seconds, and the limit above still holds.
	}
	os.Exit(process(context.Background(), processEnv()))
}

func process(ctx context.Context, e env) int {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, func() {
		stop()                      // A second signal kills.
		time.Sleep(3 * time.Second) // Only a long parse takes no notice of ctx, and it writes nothing.
		os.Exit(1)
	})
	return execute(ctx, e, os.Args[1:])
}
