# LiteLLM as a peer: it passes every model on to the mock. docs/performance.md has the command.
model_list:
  - model_name: "*"
    litellm_params:
      model: openai/*
      api_base: os.environ/UPSTREAM_URL
      api_key: none
litellm_settings:
  enable_json_schema_validation: true
  telemetry: false
general_settings:
  master_key: os.environ/PEER_KEY
