# Other programs as workers. dshboard-agents(7) explains it.

# Each is an entry as under `agents` in the config, with the npm `package` that installs it.
# `toolsMeta` is the `_meta` of a session that gets the board's tools, and `sessionMeta` that of
# any other. What `noise` matches on its stderr is not logged. The log names the user's variables
# that match `ownVariables`, and the project's `localSettings`, if it is not given them.
# `localNotes` goes into its prompt.
#
# A login with `oauth` is withheld from the agent, and goes to the providers with `takesLogin`. It
# is refreshed at `url`, or the URL in `urlIn`, followed by `path`. `fields` says where its file
# keeps each member of the reply, and `now` the time of the refresh. The agent's copy gets
# `standIns`, requests get `headers` from the file, and the agent's own lock is `lockFolder`.
# Of a login with `writeBack: false`, nothing reaches the user's file.
#
# A provider with `forAccount` serves the account's settings. The agent's URL for it keeps the real
# one's path, and its many other requests to it are refused without a word.
presets:
  dsh:
    package: "@deepseek-ai/dsh, with @deepseek-ai/dsh-acp"
    acp: [dsh, --profile, headless, --patch, "{patch}"]
    patch: |
      - { id: headless-startup, disabled: true }
      - { id: headless-runner, disabled: true }
      - { id: session-title-llm, disabled: true }
      - insert:
          - id: acp
            name: "{package}/@deepseek-ai/dsh-acp/lib/index.js"
            config: { provider: deepseek-official, model: deepseek-v4-flash }
    env: [DEEPSEEK_API_KEY, DEEPSEEK_BASE_URL, DSH_TELEMETRY_DISABLED=1]
    ownVariables: '^DEEPSEEK_'
    writable: [~/.dsh]
    omit: [/sessions]
    providers:
      - url: https://api.deepseek.com
        urlIn: [DEEPSEEK_BASE_URL, ~/.dsh/.env#DEEPSEEK_BASE_URL]
        keyIn: [DEEPSEEK_API_KEY, ~/.dsh/.env#DEEPSEEK_API_KEY,
                ~/.dsh/.credentials.yaml#DEEPSEEK_API_KEY]
  opencode:
    package: opencode-ai
    acp: [opencode, acp]
    # Without a password, its HTTP port on loopback is open to every user of the machine.
    env: [ANTHROPIC_API_KEY, DEEPSEEK_API_KEY, OPENAI_API_KEY, OPENROUTER_API_KEY,
          OPENCODE_CONFIG_CONTENT, OPENCODE_DISABLE_AUTOUPDATE=1, "OPENCODE_SERVER_PASSWORD={random}"]
    ownVariables: '^OPENCODE_'
    writable: [~/.config/opencode, ~/.local/share/opencode, ~/.local/state/opencode]
    omit: [/log, /snapshot, /storage, /tool-output, /worktree,
           /opencode.db, /opencode.db-shm, /opencode.db-wal]
    unneeded: [models.opencode.ai, models.dev]
    providers:
      - urlIn: [OPENCODE_CONFIG_CONTENT#provider.*.options.baseURL,
                ~/.config/opencode/opencode.jsonc#provider.*.options.baseURL,
                ~/.config/opencode/opencode.json#provider.*.options.baseURL,
                ~/.config/opencode/config.json#provider.*.options.baseURL]
        keyIn: [OPENCODE_CONFIG_CONTENT#provider.*.options.apiKey,
                ~/.config/opencode/opencode.jsonc#provider.*.options.apiKey,
                ~/.config/opencode/opencode.json#provider.*.options.apiKey,
                ~/.config/opencode/config.json#provider.*.options.apiKey,
                ~/.local/share/opencode/auth.json#*.key]
        unless: [~/.local/share/opencode/auth.json#*.refresh]
        named:
          anthropic: { url: "https://api.anthropic.com/v1", urlIn: [ANTHROPIC_BASE_URL], keyIn: [ANTHROPIC_API_KEY] }
          openai: { url: "https://api.openai.com/v1", urlIn: [OPENAI_BASE_URL], keyIn: [OPENAI_API_KEY] }
          deepseek: { url: "https://api.deepseek.com", keyIn: [DEEPSEEK_API_KEY] }
          openrouter: { url: "https://openrouter.ai/api/v1", keyIn: [OPENROUTER_API_KEY] }
          google: { url: "https://generativelanguage.googleapis.com/v1beta" }
          groq: { url: "https://api.groq.com/openai/v1" }
          mistral: { url: "https://api.mistral.ai/v1" }
          xai: { url: "https://api.x.ai/v1" }
          opencode: { url: "https://opencode.ai/zen/v1", fallback: true }
    logins:
      - file: ~/.local/share/opencode/auth.json
        tokens: [openai.access, openai.refresh, openai.expires]
        expiry: openai.expires
        hosts: [chatgpt.com, auth.openai.com]
      - file: ~/.local/share/opencode/auth.json
        tokens: [anthropic.access, anthropic.refresh, anthropic.expires]
        expiry: anthropic.expires
        hosts: [api.anthropic.com, console.anthropic.com, platform.claude.com]
      - file: ~/.local/share/opencode/auth.json
        tokens: [github-copilot.access, github-copilot.refresh, github-copilot.expires]
        expiry: github-copilot.expires
        hosts: ["*.githubcopilot.com"]
  qwen:
    package: "@qwen-code/qwen-code"
    acp: [qwen, --acp]
    # Unless it blocks, its first prompt may go out before it has the board's tools.
    env: [OPENAI_API_KEY, OPENAI_BASE_URL, OPENAI_MODEL,
          QWEN_CODE_LEGACY_MCP_BLOCKING=1,
          QWEN_USAGE_STATISTICS_ENABLED=0, QWEN_TELEMETRY_ENABLED=0]
    ownVariables: '^QWEN_'
    localSettings: [.qwen/settings.json, .qwen/.env]
    writable: [~/.qwen]
    omit: [/debug, /projects, /tmp, /todos]
    providers:
      - url: https://api.openai.com/v1
        urlIn: [OPENAI_BASE_URL, ~/.qwen/.env#OPENAI_BASE_URL, ~/.qwen/settings.json#env.OPENAI_BASE_URL,
                ~/.qwen/settings.json#security.auth.baseUrl]
        keyIn: [OPENAI_API_KEY, ~/.qwen/.env#OPENAI_API_KEY, ~/.qwen/settings.json#env.OPENAI_API_KEY,
                ~/.qwen/settings.json#security.auth.apiKey]
      - urlIn: [~/.qwen/settings.json#modelProviders.openai.*.baseUrl]
        keyVariableIn: [~/.qwen/settings.json#modelProviders.openai.*.envKey]
        variablesIn: [~/.qwen/.env#*, ~/.qwen/settings.json#env.*]
    logins:
      - file: ~/.qwen/oauth_creds.json
        tokens: [access_token, refresh_token, id_token, expiry_date]
        expiry: expiry_date
        hosts: [chat.qwen.ai, portal.qwen.ai]
  codex:
    package: "@agentclientprotocol/codex-acp"
    acp: [codex-acp]
    env: [OPENAI_API_KEY, CODEX_API_KEY]
    ownVariables: '^CODEX_'
    localNotes: AGENTS.override.md
    localSettings: [.codex/config.toml]
    writable: [~/.codex]
    # In agent mode, a model reviews each command that would leave its own sandbox.
    replaceModes: { agent: workspace-write }
    # At every start it looks for new plugins on GitHub.
    unneeded: [chatgpt.com, auth.openai.com, github.com, api.github.com]
    # It tries a WebSocket first, and reports its own shutdown as an error.
    noise: '^(.*endpoint::responses_websocket|.*app-server exited with code 0\b|    at ).*\n'
    omit: [/archived_sessions, /history.jsonl, /log, /sessions, /shell_snapshots,
           /auth.json.dshboard]
    authenticate: [openai-api-key, codex-api-key, api-key]
    providers:
      - url: https://api.openai.com/v1
        urlIn: &codexOwnUrl [~/.codex/config.toml#openai_base_url, OPENAI_BASE_URL]
        keyIn: &codexKeys [OPENAI_API_KEY, CODEX_API_KEY, ~/.codex/auth.json#OPENAI_API_KEY,
                           ~/.codex/.env#OPENAI_API_KEY]
        unless: &codexLogin [~/.codex/auth.json#tokens.refresh_token]
      - url: https://chatgpt.com/backend-api/codex
        urlIn: *codexOwnUrl
        takesLogin: true
        onlyIf: *codexLogin
      - url: https://chatgpt.com/backend-api
        urlIn: [~/.codex/config.toml#chatgpt_base_url]
        takesLogin: true
        forAccount: true
        onlyIf: *codexLogin
      - urlIn: &codexUrl [~/.codex/config.toml#model_providers.*.base_url]
        keyIn: [~/.codex/config.toml#model_providers.*.experimental_bearer_token]
        keyVariableIn: [~/.codex/config.toml#model_providers.*.env_key]
        variablesIn: [~/.codex/.env#*]
        unless: &codexOwnLogin [~/.codex/config.toml#model_providers.*.requires_openai_auth]
      - { urlIn: *codexUrl, keyIn: *codexKeys, takesLogin: true, onlyIf: *codexOwnLogin }
    logins:
      - file: ~/.codex/auth.json
        tokens: [tokens.access_token, tokens.refresh_token, tokens.id_token, last_refresh]
        expiry: tokens.access_token
        hosts: [chatgpt.com, auth.openai.com]
        oauth:
          url: https://auth.openai.com/oauth/token
          urlIn: [CODEX_REFRESH_TOKEN_URL_OVERRIDE]
          clientId: app_EMoamEEZ73f0CkXaXp7hrann
          fields: { access_token: tokens.access_token, refresh_token: tokens.refresh_token,
                    id_token: tokens.id_token, now: last_refresh }
          # If it knows the account, it asks for that account's server and goes there directly.
          standIns: { last_refresh: "2100-01-01T00:00:00Z", tokens.account_id: null }
          headers: { chatgpt-account-id: tokens.account_id }
  gemini:
    package: "@google/gemini-cli"
    acp: [gemini, --acp]
    env: [GEMINI_API_KEY, GOOGLE_API_KEY, GOOGLE_CLOUD_PROJECT, GOOGLE_CLOUD_LOCATION,
          GOOGLE_GENAI_USE_VERTEXAI, GEMINI_MODEL]
    # It reads GEMINI.md only in a folder that it trusts, where it also runs the project's hooks.
    envInSandbox: [GEMINI_CLI_TRUST_WORKSPACE=true]
    ownVariables: '^GEMINI_'
    localSettings: [.gemini/settings.json, .gemini/.env]
    writable: [~/.gemini]
    omit: [/history, /tmp]
    unneeded: [play.googleapis.com]
    noise: '^(Ripgrep is not available|\[STARTUP\] |Could not find promptId |    at ).*\n'
    authenticate: [gemini-api-key]
    providers:
      - url: https://generativelanguage.googleapis.com
        urlIn: [GOOGLE_GEMINI_BASE_URL, ~/.gemini/.env#GOOGLE_GEMINI_BASE_URL]
        keyIn: [GEMINI_API_KEY, GOOGLE_API_KEY, ~/.gemini/.env#GEMINI_API_KEY, ~/.gemini/.env#GOOGLE_API_KEY]
        unless: &vertex [GOOGLE_GENAI_USE_VERTEXAI, ~/.gemini/.env#GOOGLE_GENAI_USE_VERTEXAI]
      - url: https://aiplatform.googleapis.com
        urlIn: [GOOGLE_VERTEX_BASE_URL]
        keyIn: [GOOGLE_API_KEY, ~/.gemini/.env#GOOGLE_API_KEY]
        onlyIf: *vertex
    logins:
      - file: ~/.gemini/oauth_creds.json
        tokens: [access_token, refresh_token, id_token, expiry_date]
        expiry: expiry_date
        hosts: [cloudcode-pa.googleapis.com, oauth2.googleapis.com]
        # Its refresh token stays the same, so the user's own file never goes out of date.
        writeBack: false
  claude:
    package: "@agentclientprotocol/claude-agent-acp"
    acp: [claude-agent-acp]
    env: [ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN, ANTHROPIC_BASE_URL, CLAUDE_CODE_OAUTH_TOKEN,
          ANTHROPIC_MODEL, ANTHROPIC_SMALL_FAST_MODEL, ANTHROPIC_DEFAULT_OPUS_MODEL,
          ANTHROPIC_DEFAULT_SONNET_MODEL, ANTHROPIC_DEFAULT_HAIKU_MODEL, CLAUDE_CODE_SUBAGENT_MODEL,
          CLAUDE_CODE_EFFORT_LEVEL, DISABLE_AUTOUPDATER=1]
    ownVariables: '^(ANTHROPIC_|CLAUDE_CODE_|MAX_THINKING_TOKENS$)'
    localNotes: CLAUDE.local.md
    localSettings: [.claude/settings.local.json]
    # In auto mode, each command costs a request to its classifier.
    replaceModes: { auto: acceptEdits }
    writable: [~/.claude, ~/.claude.json]
    omit: [/debug, /file-history, /history.jsonl, /projects, /shell-snapshots, /todos,
           /.credentials.json.dshboard]
    # It prints timings at its start, events that it does not know, and stack traces at a stop.
    noise: '^(\[session/\w+\] sessionId=|\[idle-compaction\] |Unexpected case: \{|    at |Session .*: Query closed before |Error handling notification \{.*session/cancel).*\n'
    # Its worktree would be a second project inside the copy, and all of that would be the result.
    sessionMeta: { claudeCode: { options: { disallowedTools: [EnterWorktree] } } }
    # Otherwise each call costs a request to its classifier. The board has its own gate.
    toolsMeta: { claudeCode: { options: { allowedTools: [mcp__dshboard] } } }
    unneeded: [api.anthropic.com, platform.claude.com]
    providers:
      - url: https://api.anthropic.com
        urlIn: &claudeUrl [~/.claude/settings.json#env.ANTHROPIC_BASE_URL, ANTHROPIC_BASE_URL]
        keyIn: &claudeKeys
               [ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN, CLAUDE_CODE_OAUTH_TOKEN,
                ~/.claude/settings.json#env.ANTHROPIC_API_KEY,
                ~/.claude/settings.json#env.ANTHROPIC_AUTH_TOKEN,
                ~/.claude/settings.json#env.CLAUDE_CODE_OAUTH_TOKEN, ~/.claude.json#primaryApiKey]
        unless: [~/.claude/settings.json#env.CLAUDE_CODE_USE_BEDROCK,
                 ~/.claude/settings.json#env.CLAUDE_CODE_USE_VERTEX,
                 ~/.claude/settings.json#apiKeyHelper]
        takesLogin: true
        fallback: true
      # The key that a helper prints comes before the login.
      - url: https://api.anthropic.com
        urlIn: *claudeUrl
        keyIn: *claudeKeys
        onlyIf: [~/.claude/settings.json#apiKeyHelper]
        fallback: true
    logins:
      - file: ~/.claude/.credentials.json
        tokens: [claudeAiOauth.accessToken, claudeAiOauth.refreshToken, claudeAiOauth.expiresAt]
        expiry: claudeAiOauth.expiresAt
        hosts: [api.anthropic.com, platform.claude.com, claude.ai, claude.com]
        oauth:
          url: https://platform.claude.com
          urlIn: [CLAUDE_CODE_CUSTOM_OAUTH_URL]
          path: /v1/oauth/token
          clientId: 9d1c250a-e61b-44d9-88ed-5944d1962f5e
          fields: { access_token: claudeAiOauth.accessToken,
                    refresh_token: claudeAiOauth.refreshToken, expires_in: claudeAiOauth.expiresAt,
                    refresh_token_expires_in: claudeAiOauth.refreshTokenExpiresAt }
          # It would erase its copy of the login if a refresh with a stand-in were refused.
          standIns: { claudeAiOauth.refreshToken: null, claudeAiOauth.expiresAt: 4102444800000 }
          lockFolder: ~/.claude/.oauth_refresh.lock

# The requests that are relayed, after a provider's base URL. `usage` is the format of the reply.
routes:
  - { request: '^POST (/v1)?/messages$', usage: messages }
  - { request: '^POST (/v1)?/responses(/compact)?$', usage: responses }
  - { request: '^POST (/v1|/deployments/[\w.-]+)?/chat/completions$', usage: chat }
  - request: '^POST (/v1\w*)?(/publishers/google)?/models/(?<model>[\w.-]+):(streamG|g)enerateContent$'
    usage: gemini
  - { request: '^POST (/v1)?/messages/count_tokens$' }
  - { request: '^POST (/v1\w*)?(/publishers/google)?/models/[\w.-]+:countTokens$' }
  - { request: '^GET (/v1\w*)?/models(/[\w.:@-]+)*$' }
  # Codex's search, and the rules that a ChatGPT workspace has for it.
  - { request: '^POST (/v1)?/alpha/search$', needsNetwork: true }
  - { request: '^GET (/backend-api/wham|/api/codex)/config/(bundle|requirements)$' }

# Where the variable is set, a `writable` path is copied from the folder that it names.
movedBy:
  ~/.config: XDG_CONFIG_HOME
  ~/.local/share: XDG_DATA_HOME
  ~/.local/state: XDG_STATE_HOME
  ~/.claude: CLAUDE_CONFIG_DIR
  ~/.codex: CODEX_HOME
  ~/.dsh: DSH_HOME
