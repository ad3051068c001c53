# Kinds of chat server. An entry under `models` gets the preset that it names, or that its own
# name or a part of its URL (`urls`) points to. `cap` is the field that limits the answer;
# `reasoning` is the field in which earlier reasoning is sent back; `probe` asks for its capacity;
# `modelBody` is the `body` that its own `model` needs. `api` is the wire format, by default chat;
# `keyHeader` is the header that carries the key, if that is not a bearer token.
deepseek:
  urls: [//api.deepseek.com]
  baseUrl: https://api.deepseek.com
  model: deepseek-flash
  apiKeyEnv: DEEPSEEK_API_KEY
  reasoning: reasoning_content
  limits: &hosted
    preferredWorkers: 4
    maxConcurrentAgents: 6
    maxActiveGenerations: 6
    concurrencyByContext: []
    hardContextTokens: 262144
    totalContextTokens: 1572864
    contextBudget: 98304
    outputReserveTokens: 16384
    safetyReserveTokens: 4096
openai:
  urls: [//api.openai.com]
  baseUrl: https://api.openai.com/v1
  model: gpt-6-luna
  modelBody: { reasoning_effort: none } # with reasoning, it refuses tools on this route
  apiKeyEnv: OPENAI_API_KEY
  cap: max_completion_tokens
  limits: *hosted
openrouter:
  urls: [//openrouter.ai]
  baseUrl: https://openrouter.ai/api/v1
  model: openrouter/auto
  apiKeyEnv: OPENROUTER_API_KEY
  reasoning: reasoning
  limits: *hosted
llama.cpp:
  urls: [":8080", ":9931"]
  baseUrl: http://127.0.0.1:8080/v1
  reasoning: reasoning_content
  probe: props
ollama:
  urls: [":11434"]
  baseUrl: http://127.0.0.1:11434/v1
  reasoning: reasoning
  probe: ollama
  limits: { maxActiveGenerations: 1 }
vllm:
  baseUrl: http://localhost:8000/v1
  reasoning: reasoning
generic:
  probe: props
