# The caches outside a project that its commands see, by the files that it has at any depth.
# Names such as $GOCACHE are explained under `places` in sandbox.yaml.
#
# With overlays all are layered. Without them, a `readable` cache is read-only, and a `writable`
# one, whose tool fails if it cannot write there, starts empty.
projects:
  - { files: [package.json, package-lock.json], readable: [$npm_config_cache] }
  - { files: [pnpm-lock.yaml, pnpm-workspace.yaml], readable: [$npm_config_store_dir],
      writable: [$XDG_CACHE_HOME/pnpm, $COREPACK_HOME, $PNPM_HOME/.tools] }
  - { files: [yarn.lock], readable: [$YARN_CACHE_FOLDER], writable: [~/.yarn/berry/cache, $COREPACK_HOME] }
  - { files: [bun.lock, bun.lockb], writable: [~/.bun/install/cache] }
  - { files: [Cargo.toml, Cargo.lock], readable: [$CARGO_HOME/registry, $CARGO_HOME/git] }
  - { files: [go.mod, go.sum, go.work], readable: [$GOMODCACHE], writable: [$GOCACHE] }
  - { files: [uv.lock, pyproject.toml, requirements.txt], readable: [$PIP_CACHE_DIR], writable: [$UV_CACHE_DIR] }
  - { files: [poetry.lock], readable: [$POETRY_CACHE_DIR] }
  - { files: [composer.lock], readable: [$XDG_CACHE_HOME/composer] }
  - { files: [pom.xml], readable: [$mavenRepository, ~/.m2/wrapper] }
  # Gradle's other caches hold its compiled init scripts, and so their passwords.
  - { files: [build.gradle, build.gradle.kts, settings.gradle, settings.gradle.kts],
      readable: [$mavenRepository],
      writable: [$GRADLE_USER_HOME/caches/modules-2, $GRADLE_USER_HOME/caches/build-cache-1,
                 $GRADLE_USER_HOME/wrapper, $GRADLE_USER_HOME/jdks] }
  - { files: [Makefile, GNUmakefile, Makefile.am, configure.ac, CMakeLists.txt, meson.build],
      writable: [$CCACHE_DIR, ~/.ccache] }

# Where packages are installed outside a project. An install changes the time of such a folder, or
# of one at most `levels` below it.
installs:
  - { path: $CARGO_HOME/registry/cache, levels: 1 }
  - { path: $CARGO_HOME/git/checkouts, levels: 1 }
  - { path: $GOMODCACHE/cache/download, levels: 8 }
  - { path: $mavenRepository, levels: 8 }
  - { path: $GRADLE_USER_HOME/caches/modules-2/files-2.1, levels: 3 }
  - { path: $UV_CACHE_DIR/archive-* }
  - { path: $VIRTUAL_ENV/lib/*/site-packages }
  - { path: $CONDA_PREFIX/lib/*/site-packages }
  - { path: $CONDA_PREFIX/conda-meta }
  - { path: $MAMBA_ROOT_PREFIX/envs/*/conda-meta }
  - { path: ~/.local/lib/*/site-packages }
  - { path: /var/lib/dpkg/info }
