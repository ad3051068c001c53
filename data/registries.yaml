# What commands get of the settings that name the user's registries. All else is left out.

# These are taken out of every address that is kept.
logins:
  # user:password@, but for the user of an ssh address, which is no secret
  - { find: '://(?!git@)[^/\s"''<>]*@', put: '://' }
  # ?token=...
  - { find: '(://[^\s"''<>?]*)\?[^\s"''<>,]*', put: '\1' }
  # conda's /t/TOKEN/
  - { find: '(://[^/\s"''<>]*)/t/[\w-]+', put: '\1' }
  # A part of the path after one that says what it is, as MyGet's /auth/KEY/
  - { find: '(://[^\s"''<>,]*?/(?i:auth|tokens?|(api[_-]?)?key|secret)/)[\w.~=%-]+', put: '\1no-token' }
  # The first part of the path at services that take a token there, whatever it looks like
  - find: '(://(?:[\w-]+\.fury|dl\.cloudsmith)\.io/)(?!(?:public|basic)/)[\w-]+(?=/[\w-])'
    put: '\1no-token'
  # A part of the path that is random letters and digits, as Cloudsmith and Gemfury have it
  - find: '(://|\G(?!\A))([^\s"''<>,]*?/)((?=[\w-]*[a-z])(?=[\w-]*[A-Z])((?=[\w-]*\d)|(?=([a-z]*[A-Z]){5}))[\w-]{16,}|[0-9a-f]{32,}|(?=([a-z]*\d+[a-z]){2})[a-z0-9]{16,})(?![\w.-])'
    put: '\1\2no-token'

variables:
  [GOPROXY, GOPRIVATE, GONOPROXY, GONOSUMDB, GOSUMDB, GOINSECURE, npm_config_registry,
   NPM_CONFIG_REGISTRY, pnpm_config_registry, COREPACK_NPM_REGISTRY, YARN_REGISTRY,
   YARN_NPM_REGISTRY_SERVER, PIP_INDEX_URL, PIP_EXTRA_INDEX_URL, PIP_TRUSTED_HOST, UV_INDEX,
   UV_DEFAULT_INDEX, UV_INDEX_URL, UV_EXTRA_INDEX_URL, UV_INSECURE_HOST, "CARGO_REGISTRIES_*_INDEX",
   CARGO_REGISTRY_DEFAULT]

# Each `file` appears at `at`, or else at its own path. What `remove` matches is taken out first.
# Then what `keep` matches is kept, between `before` and `after`, `unless` that matches.
# Where a `place` exists, a line is added that sets `placeKey` to it.
files:
  - file: $NPM_CONFIG_USERCONFIG
    at: ~/.npmrc
    keep: &npm '^[ \t]*((@[\w.-]+:)?registry|cache|store-dir|node-linker|ignore-scripts|legacy-peer-deps)[ \t]*=[ \t]*[^\s;#]+'
  # Unless it is told, pnpm passes over a store that is on another mount than the project.
  - { file: $XDG_CONFIG_HOME/pnpm/rc, at: ~/.config/pnpm/rc, keep: *npm, placeKey: store-dir,
      place: $npm_config_store_dir }
  - { file: ~/.yarnrc, keep: '^"?(@[\w.-]+:)?registry"? +\S+' }
  - { file: ~/.yarnrc.yml, keep: '^npmRegistryServer: *\S+' }

  - file: $PIP_CONFIG_FILE
    at: ~/.config/pip/pip.conf
    keep: &pip '^\[\w+\]|^((extra[-_])?index[-_]url|trusted[-_]host|find[-_]links)[ \t]*[=:][^\n#;]*(\n[ \t]+(\w+://\S+|[\w.-]+(:\d+)?$))*'
  - { file: ~/.pip/pip.conf, keep: *pip }
  - { file: /etc/pip.conf, keep: *pip }
  - file: $XDG_CONFIG_HOME/uv/uv.toml
    at: ~/.config/uv/uv.toml
    remove: &tomlComment '(^|[ \t])#.*'
    keep: '^\[.*\]|^[ \t]*(name|url|default|explicit|index|(extra-)?index-url|index-strategy|find-links|allow-insecure-host|cache-dir|link-mode)[ \t]*=[ \t]*(\[[^\]]*\]|.*)'

  # Flags and linkers are kept because cargo builds everything again when they differ.
  - file: $CARGO_HOME/config.toml
    remove: *tomlComment
    keep: &cargo '^[ \t]*\[.*\][ \t]*$|^[ \t]*([\w."-]+\.)?(index|registry|replace-with|default|protocol|directory|local-registry|git-fetch-with-cli|rustflags|linker|incremental)[ \t]*=[ \t]*(\[[^\]]*\]|.*)'
  - { file: $CARGO_HOME/config, remove: *tomlComment, keep: *cargo }

  - file: $GOENV
    at: ~/.config/go/env
    keep: '^GO(PROXY|PRIVATE|NOPROXY|NOSUMDB|SUMDB|INSECURE|FLAGS|TOOLCHAIN|PATH|MODCACHE|CACHE)=.*'

  - file: ~/.m2/settings.xml
    remove: '(?s)<!--.*?-->|<(properties|servers|proxies)\b.*?</\1>'
    keep: '(?s)<(localRepository|mirrors|profiles|activeProfiles)>.*?</\1>'
    before: "<settings>\n"
    after: "</settings>\n"
  - file: $GRADLE_USER_HOME/gradle.properties
    keep: '(?i)^[\w.-]*(repo|maven|nexus|artifactory|registry|mirror)[\w.-]* *= *https?://\S+|^org\.gradle\.(caching|parallel) *= *\w+'
  # An init script is a program, so it is left out whole if it still speaks of a login.
  - file: $GRADLE_USER_HOME/init.gradle*
    remove: &gradleLogin '(?s)\b(credentials|authentication)\s*(\([^()]*\))?\s*(\{(?:[^{}]++|(?3))*\})|(^|[ \t])//[^\n]*|(^|[ \t])/\*.*?\*/'
    keep: &gradleScript '(?s)\A(?=.*\b(repositories|maven)\b).+'
    unless: &gradleSecret '(?i)credential|pass|pwd|token|secret|key|auth|bearer|login'
  - { file: $GRADLE_USER_HOME/init.d/*, remove: *gradleLogin, keep: *gradleScript, unless: *gradleSecret }

  - { file: ~/.condarc, keep: &conda '^(channels|default_channels|envs_dirs):[ \t]*(\n[ \t]*- *\S+)+|^channel_alias: *\S+' }
  - { file: ~/.mambarc, keep: *conda }
  - { file: $XDG_CONFIG_HOME/mise/config.toml, at: ~/.config/mise/config.toml, remove: *tomlComment,
      keep: '^\[tools\](\n(?!\[).*)*' }

  # ccache finds what it has stored only under the same settings. Its remote storage has logins.
  - { file: $XDG_CONFIG_HOME/ccache/ccache.conf, at: ~/.config/ccache/ccache.conf,
      keep: &ccache '^(cache_dir|base_dir|hash_dir|sloppiness|compiler_check|max_size) *=.*' }
  - { file: $CCACHE_DIR/ccache.conf, keep: *ccache, inCache: true }
  - { file: ~/.ccache/ccache.conf, keep: *ccache, inCache: true }

# What "registries" stands for in a task's `network`. Where a project has one of the files in `when`,
# `ask` prints URLs. It starts outside the project, and its arguments are the folders of those files.
hosts:
  - when: [package.json]
    ask: |
      for dir; do
        grep -hE '^ *("?(@[^ =:]+:)?registry"?[ =]|npmRegistryServer:)' "$dir"/.npmrc "$dir"/.yarnrc*
        grep -ohE '^  resolved "https?://[^/"]+' "$dir/yarn.lock" | sort -u
        # From version 2 on, yarn's lockfile has no addresses, and its default registry is not npm's.
        grep -qs '^__metadata:' "$dir/yarn.lock" &&
          ! grep -qs '^npmRegistryServer:' "$dir/.yarnrc.yml" "$HOME/.yarnrc.yml" &&
          echo "${YARN_NPM_REGISTRY_SERVER:-https://registry.yarnpkg.com}"
        # npm takes its default registry in a lockfile to mean the configured one.
        grep -ohE '"resolved": "https?://[^/"]+' "$dir/package-lock.json" | sort -u | grep -v '/registry.npmjs.org$'
      done
      grep -hE '^ *@[^ =:]+:registry' "${NPM_CONFIG_USERCONFIG:-$HOME/.npmrc}"
      npm config get registry --no-update-notifier
  # Only pip's default index keeps its files on another host.
  - when: [pyproject.toml, requirements.txt, setup.py, Pipfile]
    ask: |
      for dir; do
        grep -hE '^(-i|--(extra-)?index-url)' "$dir"/requirements*.txt
        grep -ohE '(registry|url) = "https?://[^/"]+' "$dir"/uv.lock "$dir"/poetry.lock | sort -u
      done
      echo "$UV_DEFAULT_INDEX $UV_INDEX $UV_INDEX_URL"
      pip=$(python3 -m pip config list | grep 'index-url=')
      echo "$pip"
      echo "$pip" | grep -q '\.index-url=' || python3 -c 'from pip._internal.models.index import PyPI
      print(PyPI.simple_url, "https://" + PyPI.file_storage_domain)'
  - when: [go.mod]
    ask: GOTOOLCHAIN=local go env GOPROXY
  # Cargo keeps each index that it has used under its host, with the place of its downloads.
  # Before its first download, only the lockfile shows that crates.io is used.
  - when: [Cargo.toml]
    ask: |
      home=${CARGO_HOME:-$HOME/.cargo}
      for dir in "$home" "$@"; do
        grep -hE '^[^#]*(index|registry) *=' "$dir"/config.toml "$dir"/.cargo/config.toml
      done
      for index in "$home"/registry/index/*-*/config.json; do
        grep -oE '"dl": *"[^"]+' "$index" || continue
        name=${index%-*}
        case $name in */github.com) ;; *) echo "https://${name##*/}" ;; esac
      done
      grep -qs 'replace-with' "$home"/config.toml && exit
      for dir; do
        grep -qs 'replace-with' "$dir"/.cargo/config.toml && continue
        grep -qs 'crates.io-index' "$dir/Cargo.lock" && echo https://index.crates.io https://static.crates.io
      done
  # GitHub's API sends a download on to another host.
  - when: [composer.lock]
    ask: |
      for dir; do grep -A 2 '"dist": {' "$dir/composer.lock"; done | grep -oE 'https?://[^/"]+' | sort -u |
        sed 's|^https://api.github.com$|& https://codeload.github.com|'
  - when: [pom.xml, build.gradle, build.gradle.kts]
    ask: |
      for dir in "$HOME/.m2" "$@"; do
        sed -nE '/<(mirror|repository|pluginRepository)>/,/<\/(mirror|repository|pluginRepository)>/p' \
          "$dir"/settings.xml "$dir"/pom.xml | grep -oE '<url>[^<]+'
        grep -hE '^[^/]*\b(url|maven)\b.*https?://' "$dir"/build.gradle* "$dir"/settings.gradle*
      done
