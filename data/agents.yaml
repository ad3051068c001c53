# Other programs as workers. dshboard-agents(7) explains it.

# Each is an entry as under `agents` in the config, with the npm `package` that installs it.
# `toolsMeta` is the `_meta` of a session that gets the board's tools. What `noise` matches
# on its stderr is not logged.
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
    writable: [~/.dsh]
    omit: [sessions]
    network: true
  opencode:
    package: opencode-ai
    acp: [opencode, acp]
    # Without a password, its HTTP port on loopback is open to every user of the machine.
    env: [ANTHROPIC_API_KEY, DEEPSEEK_API_KEY, OPENAI_API_KEY, OPENROUTER_API_KEY,
          OPENCODE_CONFIG_CONTENT, OPENCODE_DISABLE_AUTOUPDATE=1, "OPENCODE_SERVER_PASSWORD={random}"]
    writable: [~/.config/opencode, ~/.local/share/opencode, ~/.local/state/opencode]
    omit: [log, snapshot, storage, tool-output, worktree, opencode.db, opencode.db-shm, opencode.db-wal]
    network: true
  qwen:
    package: "@qwen-code/qwen-code"
    acp: [qwen, --acp]
    # Unless it blocks, its first prompt may go out before it has the board's tools.
    env: [OPENAI_API_KEY, OPENAI_BASE_URL, OPENAI_MODEL, DASHSCOPE_API_KEY,
          QWEN_CODE_LEGACY_MCP_BLOCKING=1,
          QWEN_USAGE_STATISTICS_ENABLED=0, QWEN_TELEMETRY_ENABLED=0]
    writable: [~/.qwen]
    omit: [debug, projects, tmp, todos]
    network: true
  codex:
    package: "@zed-industries/codex-acp"
    acp: [codex-acp]
    env: [OPENAI_API_KEY, CODEX_API_KEY]
    writable: [~/.codex]
    omit: [archived_sessions, history.jsonl, log, sessions, shell_snapshots]
    network: true
  gemini:
    package: "@google/gemini-cli"
    acp: [gemini, --acp]
    env: [GEMINI_API_KEY, GOOGLE_API_KEY, GOOGLE_CLOUD_PROJECT, GOOGLE_CLOUD_LOCATION,
          GOOGLE_GENAI_USE_VERTEXAI]
    writable: [~/.gemini]
    omit: [history, tmp]
    network: true
  claude:
    package: "@agentclientprotocol/claude-agent-acp"
    acp: [claude-agent-acp]
    env: [ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN, ANTHROPIC_BASE_URL, CLAUDE_CODE_OAUTH_TOKEN,
          DISABLE_AUTOUPDATER=1]
    writable: [~/.claude, ~/.claude.json]
    omit: [debug, file-history, history.jsonl, projects, shell-snapshots, todos]
    noise: '^\[(session/\w+\] sessionId=|idle-compaction\] ).*\n'
    # Otherwise each call costs a request to its classifier. The board has its own gate.
    toolsMeta: { claudeCode: { options: { allowedTools: [mcp__dshboard] } } }
    network: true

# Where the variable is set, a `writable` path is copied from the folder that it names.
movedBy:
  ~/.config: XDG_CONFIG_HOME
  ~/.local/share: XDG_DATA_HOME
  ~/.local/state: XDG_STATE_HOME
  ~/.claude: CLAUDE_CONFIG_DIR
  ~/.codex: CODEX_HOME
  ~/.dsh: DSH_HOME
