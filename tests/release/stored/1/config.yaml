models:
  local: { preset: llama.cpp, baseUrl: "http://127.0.0.1:1/v1", model: qwen, apiKeyEnv: LOCAL_KEY, maxActiveGenerations: 1 }
agents:
  mine: { acp: [my-agent, --acp], env: [MY_KEY], writable: [~/.my-agent] }
worker: local
roles: { planner: local }
mode: suggest
acceptance: all
concurrencyByContext: [{ maxContextTokens: 49152, maxActiveGenerations: 2 }]
sync: { enabled: false, provider: gitlab, repo: owner/repo, labelPrefix: "dsh:" }
