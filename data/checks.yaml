# What a project's checks are, and which of its files make them. dshboard-safety(7) explains it.

# The test command that is proposed for a project. `file` is at its root, and must match the regular
# expression `has` if there is one. `beside` must exist too. The first row that fits counts for each
# `kind`. A row of the kind `all` stands alone, because such a target runs the other tools itself.
proposals:
  - { kind: all, file: Makefile.am, beside: build/Makefile, run: make -C build check }
  - { kind: all, file: Makefile, has: '^test[ \t]*:(?!=)', run: make test }
  - { kind: all, file: Makefile, has: '^check[ \t]*:(?!=)', run: make check }
  - { kind: all, file: GNUmakefile, has: '^test[ \t]*:(?!=)', run: make test }
  - { kind: all, file: GNUmakefile, has: '^check[ \t]*:(?!=)', run: make check }
  - { kind: all, file: justfile, has: '^test[ \t]*:(?!=)', run: just test }
  - { kind: node, file: package.json, has: &script '"test"\s*:\s*"(?!echo \\"Error: no test)', beside: pnpm-lock.yaml, run: pnpm test }
  - { kind: node, file: package.json, has: *script, beside: yarn.lock, run: yarn test }
  - { kind: node, file: package.json, has: *script, run: npm test }
  - { kind: rust, file: Cargo.toml, run: cargo test }
  - { kind: go, file: go.mod, run: go test ./... }
  - { kind: python, file: pyproject.toml, has: pytest, beside: uv.lock, run: uv run --offline pytest }
  - { kind: python, file: pyproject.toml, has: pytest, beside: .venv/bin/pytest, run: .venv/bin/python -m pytest }
  - { kind: python, file: pyproject.toml, has: pytest, beside: poetry.lock, run: poetry run pytest }
  - { kind: python, file: .venv/bin/pytest, run: .venv/bin/python -m pytest }
  - { kind: python, file: venv/bin/pytest, run: venv/bin/python -m pytest }
  - { kind: python, file: pyproject.toml, has: pytest, run: python3 -m pytest }
  - { kind: python, file: pytest.ini, run: python3 -m pytest }
  - { kind: java, file: pom.xml, run: mvn --offline test }
  - { kind: java, file: gradlew, run: ./gradlew --offline test }
  - { kind: java, file: build.gradle, run: gradle --offline test }
  - { kind: java, file: build.gradle.kts, run: gradle --offline test }
  - { kind: c, file: CMakeLists.txt, has: 'enable_testing|include\s*\(CTest',
      run: cmake -B build && cmake --build build && ctest --test-dir build --output-on-failure }
  - { kind: c, file: meson.build, beside: build/build.ninja, run: meson test -C build }
  - { kind: php, file: composer.json, has: '"test"\s*:', run: composer test }
  - { kind: ruby, file: .rspec, beside: Gemfile, run: bundle exec rspec }

# The role of a file in the checks. `paths` are globs as in writeScopes, at any depth. The first row
# that fits counts.
#   test:     a test, or its data
#   script:   it runs tests; changing or removing it counts, and adding it does not
#   settings: a test runner reads it unasked, so adding it counts too
#   mixed:    source code, of which `part` is tests
# With `part`, a change counts only if it changes what that regular expression matches.
files:
  - role: settings
    paths: [conftest.py, pytest.ini, .pytest.ini, GNUmakefile, makefile, .npmrc, .rspec, jest.config.*, vitest.config.*,
            .mocharc*, karma.conf.*, playwright.config.*, phpunit.xml*, .cargo/config*, .config/nextest.toml]
  - role: settings
    paths: [pyproject.toml, setup.cfg, tox.ini]
    part: '^[ \t]*\[[^\n]*(test|tox|coverage)[^\n]*\n((?!\[)[^\n]*\n?)*+|^[^\n=]*pytest\.[^\n]*'
  - role: script
    paths: [package.json, composer.json]
    # The second choice is a key that hides behind an escape.
    part: '"(scripts|jest|mocha|ava|c8|nyc)"\s*:\s*(\{([^{}"]++|"(\\.|[^"\\])*+"|(?2))*+\})|\\u[^"]*"\s*:'
  - role: script
    paths: [Cargo.toml]
    part: '^[^\n]*(test|harness|members|exclude)[^\n]*'
  - role: script
    paths: [Makefile, Makefile.am, Makefile.in, '*.mk', CMakeLists.txt, meson.build, justfile, Rakefile, noxfile.py,
            pom.xml, 'build.gradle*', gradlew, mvnw, .pre-commit-config.yaml, .husky, .githooks, pre-commit,
            'run-tests*', 'run_tests*', 'runtests*']
  - role: test
    paths: [test, tests, t, spec, __tests__, __snapshots__, testdata, testsuite, e2e,
            'test.*', 'tests.*', 'test_*', 'test-*', '*_test.*', '*_tests.*', '*-test.*', '*.test.*', '*_spec.*', '*.spec.*',
            '*Test.*', '*Tests.*', '*.bats', 'check.sh', 'check-*.sh', 'check_*.sh', verify.sh, ci.sh]
  - role: mixed
    paths: ['*.rs']
    part: '^#\[cfg\(test\)\]\s*(pub )?mod \w+ \{\r?\n((?!\})[^\n]*\n)*+\}'

# What test runners print, as regular expressions.
reports:
  lowCoverage: 'does not meet .*threshold|coverage threshold for .* not met|Required test coverage of .* not reached|is less than fail-under'
  failedTests: '(?i)\b[1-9]\d* (tests? )?(failed|failing|failures?|errors?)\b|\bfail [1-9]|^\s*not ok\b|(?-i:\bFAILED\b)|^Traceback|^\s+at .*:\d+'

# The source code declares these tests, so it would not compile without a new one.
declaredTests: ['**/src/**/*.rs']

# A result may import a package that is installed, but that none of the `requirements` files names.
python:
  sources: ['*.py']
  requirements: ['*requirements*.txt', '*requirements*.in', '*pyproject.toml', '*setup.py', '*setup.cfg', '*Pipfile*',
                 '*uv.lock', '*poetry.lock', '*pdm.lock', '*environment*.y*ml', '*tox.ini']
  # Its arguments are a list of modules, and then the changed sources. For each of those modules that a source
  # cannot do without, it prints the packages that have it, and then those that need one of them.
  # Tests may import pytest, since they are run by it.
  findProviders: |-
    for python in .venv/bin/python venv/bin/python python3; do [ ! -x $python ] || break; done
    $python - "$@" <<'EOF'
    import sys; sys.path = [path for path in sys.path if path]
    import ast, importlib.metadata as metadata, re
    def has_fallback(handler):
        catches = handler.type and re.search(r"\b(ImportError|ModuleNotFoundError)\b", ast.unparse(handler.type))
        return catches and not re.match(r"raise\b|(sys\.)?exit\(", ast.unparse(handler.body[-1]))
    def is_optional(node):
        if isinstance(node, ast.Try): return any(map(has_fallback, node.handlers))
        return isinstance(node, ast.If) and re.fullmatch(r"(\w+\.)?TYPE_CHECKING", ast.unparse(node.test))
    def imports(node):
        if isinstance(node, ast.Import): yield from (alias.name for alias in node.names)
        if isinstance(node, ast.ImportFrom) and node.level == 0: yield node.module
        if is_optional(node): node.body = []
        for child in ast.iter_child_nodes(node): yield from imports(child)
    new, used = set(sys.argv[1].split()) - sys.stdlib_module_names - {"pytest"}, set()
    for path in sys.argv[2:]:
        try: used |= {name.split(".")[0] for name in imports(ast.parse(open(path, "rb").read()))}
        except (OSError, SyntaxError, ValueError, RecursionError): used |= new
    if not new & used: sys.exit()
    key = lambda text: re.sub("[_.]", "-", re.match(r"[\w.-]*", text or "")[0]).lower()
    needs = {key(one.name): {key(need) for need in one.requires or [] if "extra ==" not in need} for one in metadata.distributions()}
    providers = metadata.packages_distributions()
    for module in sorted(new & used & set(providers)):
        names = [key(name) for name in providers[module]]
        for name in names:
            names += [other for other in needs if name in needs[other] and other not in names]
        print("provided by", *names)
    EOF
