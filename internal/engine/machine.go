package engine

import (
	"slices"

	"github.com/imagebump/imagebump/internal/lists"
)

// The GPU toolkits.
const (
	CUDA = "cuda"
	ROCm = "rocm"
	CPU  = "cpu" // Of an image that uses none.
)

// A Machine is what an image has to run on.
type Machine struct {
	SKU   string
	Archs []string // The image needs each. Empty when the SKU is unknown: none is ever guessed.
	GPU   string
	Token string // The GPU's token in SGLang's ROCm tags, such as "mi35x".
}

var amd64, arm64 = []string{"amd64"}, []string{"arm64"}

var machines = []Machine{
	{"a100", amd64, CUDA, ""},
	{"l40s", amd64, CUDA, ""},
	{"h100", amd64, CUDA, ""},
	{"h200", amd64, CUDA, ""},
	{"b200", amd64, CUDA, ""},
	{"b300", amd64, CUDA, ""},
	{"rtx6000pro", amd64, CUDA, ""},
	{"gh200", arm64, CUDA, ""},
	{"gb200", arm64, CUDA, ""},
	{"gb300", arm64, CUDA, ""},
	{"mi300x", amd64, ROCm, "mi30x"},
	{"mi325x", amd64, ROCm, "mi30x"},
	{"mi350x", amd64, ROCm, "mi35x"},
	{"mi355x", amd64, ROCm, "mi35x"},
}

// MachineOf looks a SKU up among the configured machines, and then the built-in ones.
func MachineOf(sku string, configured []Machine) Machine {
	m, _ := lists.Find(slices.Concat(configured, machines), func(m Machine) bool { return m.SKU == sku })
	m.SKU = sku
	return m
}

// Known reports whether anything is known of the machine.
func (m Machine) Known() bool { return len(m.Archs) > 0 }

// IsGrace reports whether the machine has only Arm CPUs.
func (m Machine) IsGrace() bool { return slices.Equal(m.Archs, arm64) }

// Platforms spells what a manifest must have, as in linux/amd64.
func (m Machine) Platforms() []string {
	return lists.Map(m.Archs, func(arch string) string { return "linux/" + arch })
}
