# The built-in defaults. dshboard-config(5) describes each key.
storePath: .dsh/tasks.json
mouse: true
theme: auto
bell: true

mode: hybrid
minComplexityScore: 55
requireReview: true
acceptance: writes
allowWrites: false
allowParallelWrites: false
unattended: false
sandbox: true

preferredWorkers: 2
maxWorkers: 6
maxTotalAgents: 6
maxConcurrentAgents: 2
maxActiveGenerations: 2
concurrencyByContext:
  - { maxContextTokens: 49152, maxActiveGenerations: 2 }
  - { maxContextTokens: 98304, maxActiveGenerations: 1 }
hardContextTokens: 98304
totalContextTokens: 98304
contextBudget: 24576
outputReserveTokens: 2048
safetyReserveTokens: 1024
priorityAgingMs: 30000

contextCompactionChars: 4096
maxHandoffChars: 16384
maxResultChars: 16384
maxPlanTokens: 2000000
maxTurns: 60
maxAwaitingReview: 4
maxRetries: 5
maxVerifyRetries: 2
planTimeoutMs: 240000
stallTimeoutMs: 300000
commandTimeoutMs: 1800000
keepDays: 30

sync: { enabled: false, provider: github, labelPrefix: "dsh:" }
