- config-keys:
    - orca-fp8-h200-vllm
  description:
    - "Update vLLM image from v0.20.0 to v0.21.0"
  pr-link: https://example.invalid/example/recipes/pull/7
