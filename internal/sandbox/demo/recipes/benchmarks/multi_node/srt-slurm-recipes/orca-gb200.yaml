model:
  path: orca
  container: "vllm/vllm-openai:v0.18.0-cu130"

identity:
  container:
    image: "vllm/vllm-openai:v0.18.0-cu130"
  frameworks:
    vllm: "0.18.0"
