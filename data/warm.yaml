# What the paths that git ignores are, for warm copies. dshboard-safety(7) explains it.
# The lists hold shell patterns for the last part of a path. Letter case does not count.

# --- Folders. One that no list names is taken for the outputs of a build, unless it holds data.

# Installed packages. A check has them even when it runs without old outputs.
dependencyFolders: [node_modules, bower_components, vendor, deps, Pods, .bundle, .yarn, .pixi, .tox, .nox]
# A folder with one of these in it holds installed packages too.
dependencyMarks: [pyvenv.cfg, conda-meta]
# What tools write into a folder of packages as they run.
cachesInDependencies: [.cache, .vite, .vite-temp, .vitest, .tmp, __pycache__]
outputFolders: [build, "build[-_.]*", "*[-_]build", "cmake-build-*", builddir, target, dist, dist-newstyle, obj, bin,
                lib, .build, .deps, .libs, CMakeFiles, .gradle, .next, .nuxt, .svelte-kit, .zig-cache, zig-out,
                .stack-work, "*.egg-info"]
# Tools check these against the sources by themselves, and their times do not tell of a build.
caches: [__pycache__, "*.pyc", .pytest_cache, .mypy_cache, .ruff_cache, .eslintcache, .parcel-cache, .turbo,
         autom4te.cache]
# These turn up beside sources, so one approval covers them in every folder.
foldersEverywhere: [__pycache__, .deps, .libs, CMakeFiles]
filesEverywhere: ["*.o", "*.obj", "*.lo", "*.a", "*.la", "*.so", "*.d", "*.Po", "*.gch", "*.class", "*.pyc", "*.beam",
                  "*.hi", "*.cm[iox]", "*.elc", "*.tsbuildinfo", .dirstamp]

# --- What is left out, beside secrets.

dataFolders: [data, "data[-_]*", "*[-_]data", "dataset*", db, "database*", "dump*", "backup*", uploads, downloads,
              exports, media, storage, models, weights, checkpoints, runs, results, wandb, mlruns, log, logs, tmp, temp,
              coverage, htmlcov, .terraform, .vagrant]
dataFiles: ["*.csv", "*.tsv", "*.jsonl", "*.ndjson", "*.parquet", "*.xls*", "*.sql", "*.sqlite*", "*.db", "*.db-*",
            "*.rdb", "*.dump", "*.h5", "*.hdf5", "*.np[yz]", "*.pkl", "*.pickle", "*.pt", "*.pth", "*.ckpt",
            "*.safetensors", "*.gguf", "*.onnx", "*.zip", "*.tar", "*.tgz", "*.gz", "*.xz", "*.zst", "*.7z", "*.log",
            "*.trs", "*.har", "*.pcap", "*.jp*g", "*.png", "*.mp[34]", "*.mov", "*.wav", core, "core.[0-9]*",
            .coverage, .DS_Store]
privateFolders: [notes, .notes, "*private*", "*personal*", "*secret*", scratch, drafts, journal, .idea, .vscode,
                 .claude, .cursor, ".aider*", .obsidian, .direnv, .history, .worktrees, .jj]
privateFiles: ["*.md", "*.txt", "*.org", "*.rst", "*.pdf", "*.doc*", "*.odt", "*.eml", "*.ipynb", notes, todo,
               "*private*", "*personal*", "*.local", "*.local.*", "local[._]*", "*_history", ".aider*", "*~", "*.sw[a-p]",
               "*.bak", "*.orig", "*.rej", "*.patch", "*.diff"]
# At the top of a folder of outputs the four lists above count, and further down only these two.
dataDeepInOutputs: ["*.csv", "*.tsv", "*.jsonl", "*.ndjson", "*.parquet", "*.xls*", "*.sql", "*.db", "*.rdb", "*.h5",
                    "*.hdf5", "*.np[yz]", "*.ckpt", "*.safetensors", "*.gguf"]
privateDeepInOutputs: ["*.md", "*.org", "*.pdf", "*.doc", "*.docx", "*.odt", "*.eml", "*.ipynb"]
# Neither counts in these, where a tool may not notice that one of its files is missing.
foldersOfTools: [CMakeFiles, _deps, subprojects, checkouts, "meson-*", build, deps, incremental, .fingerprint, cache,
                 node_modules, site-packages, vcpkg_installed, "*-prefix"]
# These are hidden at any depth, like repositories, and no approval lets them in.
privateInOutputs: [notes, .notes, "*.local", "*.local.*", "*_history", "*.sqlite", "*.sqlite3", "*.dump", "*.har", "*.pcap"]
# A build clones its dependencies into these, so the repositories in them stay.
clonesOfBuild: [_deps, subprojects, checkouts]
# These belong to a build, although a pattern above matches them.
buildRecords: [CMakeCache.txt, install_manifest.txt, tmp]

# --- When old outputs could hide a failure.

buildFiles: [Makefile, "Makefile.*", GNUmakefile, "*.mk", "*.mak", "*.make", configure, "configure.*", "*.m4",
             CMakeLists.txt, "*.cmake", CMakePresets.json, meson.build, "meson*.options", meson_options.txt, "*.ninja",
             SConstruct, SConscript, "build.*", "*.bazel", "*.bzl", justfile, Rakefile, Cargo.toml, "rust-toolchain*",
             go.mod, go.work, package.json, "tsconfig*.json", "*.config.*js", "*.config.ts", .babelrc, pyproject.toml,
             setup.py, setup.cfg, pom.xml, "*.gradle", "*.gradle.kts", gradle.properties, "*.csproj", "*.cabal",
             mix.exs, dune, dune-project]
# A build without `dependencyFiles` knows which objects need these only from lists that are kept by hand.
headers: ["*.h", "*.hh", "*.hpp", "*.hxx", "*.inc", "*.inl", "*.def"]
cSources: ["*.[ch]", "*.[ch]pp", "*.[ch]xx", "*.cc", "*.hh", "*.s", "*.inc", "*.inl", "*.def"]
dependencyFiles: ["*.d", "*.Po", "*.Plo", "*.dep"]
# What these include, or read with $(shell) or $(file), is a build file too.
makefiles: [Makefile, GNUmakefile, "*.mk", "*.mak"]
# A wildcard for these in a makefile only lists the sources, as in $(shell find . -name '*.c').
compiledSources: ["*.[ch]", "*.[ch]pp", "*.cc", "*.cxx", "*.s", "*.go", "*.rs", "*.java", "*.py", "*.[jt]s"]
# Outputs with one of these among them were configured by hand, and a build may be unable to start without them.
configuredMarks: [CMakeCache.txt, config.status, build.ninja, Makefile, config.mk, config.mak]
# So may a build that finds one of these among them, since it may have been generated by hand.
generatedSources: ["*.[ch]", "*.[ch]pp", "*.inc", "*.ts", "*.tsx", "*.py", "*.go", "*.rs", "*.java", "*.sh", "*.mk", "*.json",
                   "*.y*ml", "*.toml", "*.ini", "*.cfg", "*.conf", "*.properties", "config*"]
generatedScripts: ["*.js", "*.[cm]js", "*.rb", "*.php", "*.lua", "*.p[lm]"]
madeByConfigure: ["config*", "Makefile*", "*.mk", "*.mak", "*.m4", "*.cmake", "*.ninja", "CMakeCache.txt", ltmain.sh]
# A change to one of these may break the making of any generated file beside the sources.
generators: ["gen.*", "gen[-_]*", "*[-_]gen.*", "generate*", "*generator*", "*codegen*", "mk*.sh", "mk*.p[ly]"]
neverGenerators: [.gitignore, .dockerignore, .gitattributes, "*.md", "*.rst", "README*", "NEWS*", "ChangeLog*"]
# Once one of these is gone from the checkout, the outputs are still good if no other kind of file speaks of it.
documents: ["*.md", "*.rst", "*.adoc", README, README.txt, NEWS, ChangeLog, TODO, LICENSE, LICENSE.txt, COPYING, AUTHORS]
# Outputs that are named after their source. Programs count too.
compiledFiles: ["*.o", "*.obj", "*.lo", "*.so", "*.class", "*.beam", "*.js", "*.[cm]js", "*.d.ts"]

# --- When a check could run a program that was built from the old code.

# These lists hold extensions. A file with none that can be run is a "(binary)" or a "(script)".
# Without `anywhere`, an output counts only if a check names it, if it lies beside a source of its
# own name, or if it is in one of the `programFolders` and the source is below that folder's parent.
programs:
  - { name: native, anywhere: true, outputs: [(binary), so, a, node, wasm, exe, dll],
      sources: [c, h, cc, cpp, cxx, hh, hpp, s, S, y, l, go, rs, zig, pyx, cu, cs, fs, hs, ml, swift, nim, d, f90] }
  - { name: web, outputs: [(script), js, cjs, mjs, css, html, tsbuildinfo],
      sources: [js, cjs, mjs, jsx, ts, cts, mts, tsx, vue, svelte, coffee, elm, css, scss, less, html] }
  - { name: java, outputs: [class, jar, war], sources: [java, kt, scala, groovy, clj] }
  - { name: erlang, outputs: [(script), beam], sources: [erl, ex] }
  - { name: python, outputs: [(script), py, pyz, whl], sources: [py] }
  - { name: script, outputs: [(script), sh, rb, php, phar, lua, pl, pm], sources: [sh, bash, rb, php, lua, pl, pm] }
programFolders: [dist, "dist[-_]*", build, "build[-_.]*", "*[-_]build", out, output, .output, target, bin, lib, es, esm,
                 cjs, pkg, public, static, bundle, release, .next]
# What is ignored in these was downloaded, and is not built from the project.
downloadFolders: ["third?party", thirdparty, 3rdparty, "extern*", prebuilt, sdk, "toolchain*", .tools, .cache]
# A build runs these, and may be unable to make them again.
toolsOfBuild: [configure, config.status, libtool, ltmain.sh]

# --- Lockfiles. `install` has the network, and `offline` does the same from the caches alone,
# if that takes another command.
# Both start from nothing, or with `extends` from a copy of the checkout's `folder`.
# Such an install removes nothing, so `package` finds the names in the file, to tell when one goes.
# `install` is proposed as the setup where none of the paths in `installed` exists.
# A row with `part` is of a manifest, in which only each `entry` of that counts. It stands in for a lockfile
# where no file of `lockedBy` or `unless` is beside or above it. The lockfile `withoutKinds` stays the same
# when an entry moves to another part.
lockfiles:
  - { file: package-lock.json, folder: node_modules, installed: [node_modules],
      install: npm ci, offline: npm ci --offline }
  - { file: pnpm-lock.yaml, folder: node_modules, installed: [node_modules],
      install: pnpm install --frozen-lockfile, offline: pnpm install --frozen-lockfile --offline }
  - { file: yarn.lock, folder: node_modules, installed: [node_modules, .pnp.cjs],
      install: yarn install --frozen-lockfile, offline: yarn install --frozen-lockfile --offline }
  - { file: composer.lock, folder: vendor, installed: [vendor],
      install: composer install, offline: COMPOSER_DISABLE_NETWORK=1 composer install }
  - { file: uv.lock, folder: .venv, extends: true, installed: [.venv],
      package: &tomlPackage '^name = "([\w.-]+)"',
      install: uv sync --frozen --inexact, offline: uv sync --frozen --inexact --offline }
  - { file: poetry.lock, folder: .venv, extends: true, package: *tomlPackage,
      install: poetry install }
  - { file: requirements.txt, folder: .venv, extends: true,
      package: &requirement '^([A-Za-z0-9][\w.-]*)',
      install: .venv/bin/python -m pip install -r requirements.txt,
      offline: .venv/bin/python -m pip install --no-index -r requirements.txt }
  - { file: requirements.txt, folder: venv, extends: true, package: *requirement,
      install: venv/bin/python -m pip install -r requirements.txt,
      offline: venv/bin/python -m pip install --no-index -r requirements.txt }
  - &npm
    { file: package.json, folder: node_modules, extends: true,
      lockedBy: [package-lock.json, npm-shrinkwrap.json, pnpm-lock.yaml, yarn.lock, bun.lock, bun.lockb],
      unless: [pnpm-workspace.yaml], withoutKinds: yarn.lock,
      entry: '("[^"]*"\s*:\s*"[^"]*")',
      part: '"(d|devD|optionalD)ependencies"\s*:\s*\{[^}]*\}',
      install: npm install --no-package-lock --no-audit, offline: npm install --no-package-lock --no-audit --offline }
  - &python
    { file: pyproject.toml, folder: .venv, extends: true,
      lockedBy: [uv.lock, poetry.lock, pdm.lock], unless: [Pipfile.lock, requirements.txt],
      part: '^\[project\](?:[^\n]*\n(?!\[))*?[ \t]*\Kdependencies\s*=\s*\[(?:#[^\n]*|[^\]"'']|"[^"]*"|''[^'']*'')*+\]',
      entry: '#.*(*SKIP)(*FAIL)|(?|"([^"]*)"|''([^'']*)'')', package: *requirement,
      install: ".venv/bin/python -c 'import subprocess, sys, tomllib;
        names = tomllib.load(open(\"pyproject.toml\", \"rb\")).get(\"project\", {}).get(\"dependencies\");
        names and subprocess.check_call([sys.executable, \"-m\", \"pip\", \"install\", \"--retries=1\", \"--\", *names])'" }
  - { file: Cargo.lock, installed: [target, $CARGO_TARGET_DIR],
      install: cargo fetch --locked, offline: cargo metadata --locked --offline --format-version 1 --filter-platform "$(rustc -vV | sed -n 's/^host. //p')" >/dev/null }
  - { file: go.sum, installed: [$GOMODCACHE, $GOPATH/pkg/mod, $HOME/go/pkg/mod],
      install: go mod download, offline: GOPROXY=off go list -deps -test ./... >/dev/null }

# A change to the entries of one of these needs a change to its lockfile. The keys are as above.
# A lockfile further up counts if it has the member's folder, or with `membersByName` the last part of that.
manifests:
  - *npm
  - *python
  - { file: pyproject.toml, lockedBy: [poetry.lock],
      part: '^\[tool\.poetry\.(?:group\.[\w-]+\.|dev-)?dependencies\](?:[^\n]++|\n(?!\[))*+',
      entry: '^([\w.-]+[ \t]*=[^#\n]*)' }
  - { file: composer.json, lockedBy: [composer.lock],
      part: '"require(-dev)?"\s*:\s*\{[^}]*\}', entry: '("[^"]*"\s*:\s*"[^"]*")' }
  # Only the names count, since the locked version may still meet a changed requirement.
  - { file: Cargo.toml, lockedBy: [Cargo.lock], withoutKinds: Cargo.lock, membersByName: true,
      part: '^\[(?:target\..*\.)?(?:dev-|build-)?dependencies(?:\.[\w-]+\]|\](?:[^\n]++|\n(?!\[))*+)',
      entry: '^(?|\[.*dependencies\.([\w-]+)\]|([\w-]+)(?:\.[\w-]+)?[ \t]*=)' }
