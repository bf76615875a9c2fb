orca-fp4-gb200-dynamo-vllm:
  image: vllm/vllm-openai:v0.18.0-cu130
  model-prefix: orca
  precision: fp4
  runner: cluster:gb200-nv
  framework: dynamo-vllm
  multinode: true
  scenarios:
    fixed-seq-len:
      - prefill:
          additional-settings:
            - "CONFIG_FILE=recipes/orca-gb200.yaml"

orca-fp8-h200-vllm:
  image: vllm/vllm-openai:v0.21.0
  model-prefix: orca
  precision: fp8
  runner: h200
  framework: vllm

heron-fp4-b200-vllm:
  image: vllm/vllm-openai:heron-preview
  model-prefix: heron
  precision: fp4
  runner: b200
  framework: vllm

heron-fp4-b300-vllm:
  image: vllm/vllm-openai:v0.20.0  # imagebump: hold a power study is under way
  model-prefix: heron
  precision: fp4
  runner: b300
  framework: vllm

heron-fp4-b200-trt:
  image: nvcr.io#nvidia/tensorrt-llm/release:1.3.0rc14
  model-prefix: heron
  precision: fp4
  runner: b200
  framework: trt
