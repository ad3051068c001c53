# What the sandbox and work copies are made of. dshboard-safety(7) explains it.

# Mounted read-only where they exist. Globs and ~ are expanded.
system: [/usr, /bin, /sbin, /lib, /lib32, /lib64, /opt, /nix/store, /gnu/store, /home/linuxbrew]
settings:
  [/etc/alternatives, /etc/ld.so.cache, /etc/passwd, /etc/group, /etc/hosts, /etc/localtime,
   /etc/os-release, /etc/java*, /etc/maven, /etc/perl, /etc/php, /etc/R, /etc/fonts,
   /etc/groff, /etc/texmf, /etc/xml]
network:
  [/etc/resolv.conf, /etc/nsswitch.conf, /etc/services, /etc/protocols, /etc/ssl/certs,
   /etc/ssl/cert.pem, /etc/ssl/openssl.cnf, /etc/ca-certificates, /etc/pki/ca-trust, /etc/pki/tls/certs]
toolchains:
  [~/.rustup, ~/.nvm, ~/.pyenv, ~/.rbenv, ~/.asdf, ~/.volta, ~/.sdkman/candidates, ~/.ghcup, ~/.opam,
   ~/.local/share/mise, ~/.local/share/uv/python, ~/.local/share/fnm]
# Beside a folder named bin on PATH.
besideBin: [lib, lib64, libexec, include]
# Secrets in those folders are hidden, except inside these, which hold installed packages.
packageFolders: ["python[23]*", "pypy*", site-packages, node_modules, "perl*", ruby, gems, R, rustlib, gcc, jvm]
# A folder with one of these is a toolchain, so only the top of its bin and lib is searched for secrets.
toolchainMarks: [conda-meta, pyvenv.cfg]

# Variables that are kept. Those under `folders` name a toolchain, which is mounted too.
variables: [PATH, LANG, LC_ALL, LC_CTYPE, TZ, USER, LOGNAME, CC, CXX, CFLAGS, CXXFLAGS, CPPFLAGS, LDFLAGS,
            PKG_CONFIG_PATH, LD_LIBRARY_PATH, RUSTUP_TOOLCHAIN, CARGO_HOME, GOPATH, GOFLAGS, PYENV_VERSION]
folders: [RUSTUP_HOME, JAVA_HOME, GOROOT, PYENV_ROOT, NVM_DIR, CONDA_PREFIX, VIRTUAL_ENV]
networkVariables: [http_proxy, https_proxy, no_proxy, HTTP_PROXY, HTTPS_PROXY, NO_PROXY, SSL_CERT_FILE,
                   NODE_EXTRA_CA_CERTS]

# By the files that a project has at its root or one folder down: the package caches that its
# commands see, and (at the root) how a copy is made able to build. `copy` is proposed where the
# checkout has that path, and `setup` otherwise.
projects:
  - { file: package-lock.json, caches: [~/.npm], copy: node_modules, setup: npm ci }
  - { file: pnpm-lock.yaml, caches: [~/.local/share/pnpm/store], copy: node_modules, setup: pnpm install --frozen-lockfile }
  - { file: yarn.lock, caches: [~/.cache/yarn], copy: node_modules, setup: yarn install --frozen-lockfile }
  - { file: package.json, caches: [~/.npm], copy: node_modules }
  - { file: Cargo.lock, caches: [$CARGO_HOME/registry, $CARGO_HOME/git, ~/.cargo/registry, ~/.cargo/git], setup: cargo fetch --locked }
  - { file: Cargo.toml, caches: [$CARGO_HOME/registry, $CARGO_HOME/git, ~/.cargo/registry, ~/.cargo/git] }
  - { file: go.sum, caches: [$GOPATH/pkg/mod, ~/go/pkg/mod], setup: go mod download }
  - { file: uv.lock, caches: [~/.cache/uv], copy: .venv, setup: uv sync --frozen }
  - { file: poetry.lock, caches: [~/.cache/pypoetry], copy: .venv }
  - { file: requirements.txt, caches: [~/.cache/pip], copy: .venv }
  - { file: composer.lock, copy: vendor, setup: composer install }
  - { file: pom.xml, caches: [~/.m2/repository] }
