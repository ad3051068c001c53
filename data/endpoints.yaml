# Kinds of server. `struct preset` in src/model/preset.h explains the fields.
hostedLimits:
  preferredWorkers: 4
  maxConcurrentAgents: 6
  maxActiveGenerations: 6
  concurrencyByContext: []
  hardContextTokens: 262144
  totalContextTokens: 1572864
  contextBudget: 98304
  outputReserveTokens: 16384
  safetyReserveTokens: 4096

presets:
  deepseek:
    title: DeepSeek
    place: hosted
    hosts: [api.deepseek.com]
    baseUrl: https://api.deepseek.com
    urlEnv: DEEPSEEK_BASE_URL
    model: deepseek-flash
    apiKeyEnv: DEEPSEEK_API_KEY
    reasoning: reasoning_content
  anthropic:
    title: Anthropic
    place: hosted
    hosts: [api.anthropic.com]
    nameNeedsHost: true
    baseUrl: https://api.anthropic.com/v1
    urlEnv: ANTHROPIC_BASE_URL
    api: messages
    model: claude-sonnet-5-6
    apiKeyEnv: ANTHROPIC_API_KEY
    probe: entry
  openai:
    title: OpenAI
    place: hosted
    hosts: [api.openai.com]
    baseUrl: https://api.openai.com/v1
    urlEnv: OPENAI_BASE_URL
    api: responses
    model: gpt-6-luna
    apiKeyEnv: OPENAI_API_KEY
    cap: max_completion_tokens
    bodies: &openai
      # With reasoning, these two refuse tools in chat completions.
      - { api: chat, models: "^gpt-6-(luna|sol)$", body: { reasoning_effort: none } }
      # Some reason only when asked. Older models, and the -chat and -pro ones, refuse this effort.
      - api: responses
        models: "^(gpt-[5-9]|o[1-9])(?!.*-(chat|pro))"
        body: { reasoning: { effort: medium } }
  gemini:
    title: Gemini
    place: hosted
    hosts: [generativelanguage.googleapis.com]
    nameNeedsHost: true
    baseUrl: https://generativelanguage.googleapis.com/v1beta/openai
    model: gemini-flash-latest
    apiKeyEnv: GEMINI_API_KEY
  openrouter:
    title: OpenRouter
    place: hosted
    hosts: [openrouter.ai]
    baseUrl: https://openrouter.ai/api/v1
    model: openrouter/auto
    apiKeyEnv: OPENROUTER_API_KEY
    reasoning: reasoning
    probe: list
  azure:
    title: Azure OpenAI
    place: hosted
    hosts: ["*.openai.azure.com", "*.cognitiveservices.azure.com", "*.services.ai.azure.com"]
    nameNeedsHost: true
    urlEnv: AZURE_OPENAI_ENDPOINT
    path: /openai/v1
    api: responses
    needsModel: true
    apiKeyEnv: AZURE_OPENAI_API_KEY
    keyHeader: api-key
    cap: max_completion_tokens
    bodies: *openai
  llama.cpp:
    title: llama.cpp
    place: local
    hosts: ["*:8080", "*:9931"]
    baseUrl: http://127.0.0.1:8080/v1
    reasoning: reasoning_content
    probe: props
  ollama:
    title: Ollama
    place: local
    hosts: ["*:11434"]
    baseUrl: http://127.0.0.1:11434/v1
    needsModel: true
    reasoning: reasoning
    probe: ollama
    limits: { maxActiveGenerations: 1 }
  lmstudio:
    title: LM Studio
    place: local
    hosts: ["*:1234"]
    baseUrl: http://127.0.0.1:1234/v1
    needsModel: true
    probe: lmstudio
  vllm:
    title: vLLM
    place: local
    baseUrl: http://localhost:8000/v1
    needsModel: true
    reasoning: reasoning
    probe: list
  generic:
    title: a generic server
    probe: props
