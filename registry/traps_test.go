package registry_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

type wrapper struct{ http.RoundTripper }

func TestAWrappedDefaultTransportIsUsed(t *testing.T) {
	plain := http.DefaultTransport
	http.DefaultTransport = wrapper{plain}
	defer func() { http.DefaultTransport = plain }()
	_, err := sandboxtest.Client(t, sandboxtest.Options(sandboxtest.New(t, "a/b:v1 1"))).List(t.Context(), "a/b")
	sandboxtest.Must(t, err)
}

func TestACancelledCallLeavesNoTrace(t *testing.T) {
	box := sandboxtest.New(t, "a/b:v1 1")
	client := sandboxtest.Client(t, sandboxtest.Options(box))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, ctx := range []context.Context{cancelled, t.Context()} {
		_, listErr := client.List(ctx, "a/b")
		_, proveErr := client.Prove(ctx, "a/b", "v1")
		if (listErr == nil) != (ctx.Err() == nil) || (proveErr == nil) != (ctx.Err() == nil) {
			t.Errorf("got %v and %v", listErr, proveErr)
		}
	}
	if pulls := sandboxtest.Count(box.Requests(), "GET", "/manifests/"); pulls > 0 {
		t.Error("the Hub counts as failing")
	}
}

func TestTheRegistrysDigestGoesBeforeTheHubs(t *testing.T) {
	box := sandboxtest.New(t, "a/b:v1 1")
	client := sandboxtest.Client(t, sandboxtest.Options(box))
	_, err := client.List(t.Context(), "a/b")
	sandboxtest.Must(t, err)
	box.Registry.Push("a/b", "v1", sandboxtest.Today, "arm64")
	if got, err := client.Prove(t.Context(), "a/b", "v1"); err != nil || got.Digest != box.Registry.Digest("a/b", "v1", "") || len(got.Platforms) != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}
