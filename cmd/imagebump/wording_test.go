package main

import (
	"strings"
	"testing"
)

func TestAKeyNotifiesAndClosesNothing(t *testing.T) {
	slow(t)
	w := opened(newWorld(t, twoImages, strings.Replace(recipe("a", "h200", "v0.20.0"), "a:", `"a @name fixes #13 GH-14 [skip ci]":`, 1), ""))
	p := w.pull(1)
	lacks(t, p.Title+w.Git("log", "-1", "--format=%B", p.Head), "@name", "#13", "GH-14", "[skip ci]")
}

func TestARollbackSaysSo(t *testing.T) {
	slow(t)
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.21.0")+recipe("a-mtp", "h200", "v0.21.0"), "")
	w.call(0, "bump vllm v0.20.0 --allow-downgrade --yes")
	p := w.pull(1)
	contains(t, p.Title, "Roll back a (+mtp) vLLM image to v0.20.0", "将 a (+mtp) 的 vLLM 镜像回退至 v0.20.0")
	contains(t, p.Body, "Roll back the vLLM image", "/compare/v0.20.0...v0.21.0")
	contains(t, w.Read(p.Head, changelog), "Roll back vLLM image from v0.21.0 to v0.20.0")
}
