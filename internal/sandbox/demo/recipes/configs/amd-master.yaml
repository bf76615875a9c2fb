orca-fp8-mi355x-sglang:
  image: lmsysorg/sglang:v0.5.12-rocm700-mi35x
  model-prefix: orca
  precision: fp8
  runner: mi355x
  framework: sglang

orca-fp8-mi355x-sglang-mtp:
  image: "lmsysorg/sglang:v0.5.12-rocm700-mi35x"  # as its sibling
  model-prefix: orca
  precision: fp8
  runner: mi355x
  framework: sglang

heron-fp4-mi355x-sglang:
  image: lmsysorg/sglang:v0.5.14-rocm700-mi35x
  model-prefix: heron
  precision: fp4
  runner: mi355x
  framework: sglang

heron-fp8-mi325x-vllm:
  image: vllm/vllm-openai-rocm:nightly-5d1f0c9b7a3e48d2b6f4a90c81e7d3b52c6a4f18
  model-prefix: heron
  precision: fp8
  runner: mi325x
  framework: vllm
