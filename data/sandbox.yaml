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
   ~/.tool-versions, ~/.python-version, $XDG_DATA_HOME/fnm, $MAMBA_ROOT_PREFIX/envs,
   ~/micromamba/envs, ~/.conda/envs]
environmentList: ~/.conda/environments.txt

# What a name stands for while no variable sets it: the `setting` in a tool's `file`, or `default`.
places:
  XDG_CACHE_HOME: { default: ~/.cache }
  XDG_CONFIG_HOME: { default: ~/.config }
  XDG_DATA_HOME: { default: ~/.local/share }
  CARGO_HOME: { default: ~/.cargo }
  CCACHE_DIR: { default: $XDG_CACHE_HOME/ccache, file: $XDG_CONFIG_HOME/ccache/ccache.conf, setting: '^cache_dir *= *(/.*\S)' }
  COREPACK_HOME: { default: $XDG_CACHE_HOME/node/corepack }
  GOENV: { default: $XDG_CONFIG_HOME/go/env }
  GOPATH: { default: ~/go, file: $GOENV, setting: '^GOPATH=(/[^:\n]*)' }
  GOCACHE: { default: $XDG_CACHE_HOME/go-build, file: $GOENV, setting: '^GOCACHE=(/.*)' }
  GOMODCACHE: { default: $GOPATH/pkg/mod, file: $GOENV, setting: '^GOMODCACHE=(/.*)' }
  GRADLE_USER_HOME: { default: ~/.gradle }
  MAMBA_ROOT_PREFIX: { default: $XDG_DATA_HOME/mamba }
  MISE_DATA_DIR: { default: $XDG_DATA_HOME/mise }
  NPM_CONFIG_USERCONFIG: { default: ~/.npmrc }
  NPM_CONFIG_CACHE: { default: ~/.npm, file: $NPM_CONFIG_USERCONFIG, setting: '^cache *= *([/~]\S*)' }
  npm_config_cache: { default: $NPM_CONFIG_CACHE }
  npm_config_store_dir: { default: $pnpmStore, file: $NPM_CONFIG_USERCONFIG, setting: '^store-dir *= *([/~]\S*)' }
  pnpmStore: { default: $PNPM_HOME/store, file: $XDG_CONFIG_HOME/pnpm/rc, setting: '^store-dir *= *([/~]\S*)' }
  PNPM_HOME: { default: $XDG_DATA_HOME/pnpm }
  PIP_CACHE_DIR: { default: $XDG_CACHE_HOME/pip }
  PIP_CONFIG_FILE: { default: $XDG_CONFIG_HOME/pip/pip.conf }
  POETRY_CACHE_DIR: { default: $XDG_CACHE_HOME/pypoetry }
  UV_CACHE_DIR: { default: $XDG_CACHE_HOME/uv, file: $XDG_CONFIG_HOME/uv/uv.toml, setting: '^cache-dir *= *"(/[^"]*)"' }
  UV_PYTHON_INSTALL_DIR: { default: $XDG_DATA_HOME/uv/python }
  YARN_CACHE_FOLDER: { default: $XDG_CACHE_HOME/yarn }
  mavenRepository: { default: ~/.m2/repository, file: ~/.m2/settings.xml, setting: '(?s)<!--.*?-->(*SKIP)(*F)|<localRepository>(/[^<$]*)<' }

# Programs in these folders of PATH are not followed.
distributionBins: [/usr/bin, /usr/sbin, /bin, /sbin, /nix/store, /gnu/store, /home/linuxbrew]
# A folder above a program that has one of these is a toolchain, and is shown whole: a conda or
# virtual environment, Go, a JDK, Maven, Zig, or a version manager.
toolchainMarks: [conda-meta, pyvenv.cfg, pkg/tool, lib/jvm.cfg, bin/m2.conf, lib/std/std.zig, shims/../versions,
                 shims/../installs]
# So is a folder of one of these names, which holds nothing but installed packages.
installFolders: [node_modules, Cellar, pipx/venvs, uv/tools]
# A folder that holds one of these is never shown whole.
userData: [~/.local/share, $XDG_DATA_HOME, ~/.config, $XDG_CONFIG_HOME]
# Beside any other folder named bin. Of share, only the data of build tools is shown.
besideBin: [lib, lib64, libexec, include, pyvenv.cfg, share/aclocal*, share/autoconf*, share/automake-*,
            share/bison, share/cmake*, share/libtool, share/pkgconfig]
besideCellar: [../opt, ../lib]

# Secrets in the folders of tools are hidden, except inside these, which hold installed packages.
packageFolders: ["python[23]*", "pypy*", site-packages, node_modules, "perl*", ruby, gems, R, rustlib, gcc, jvm]
# Of a toolchain, only its top and the tops of these are searched.
searchedInToolchain: [bin, lib]
innerToolchainMarks: ["*/conda-meta", "envs/*/conda-meta", "*/pyvenv.cfg"]
# These files of a toolchain are hidden if `loginSigns` matches them.
toolchainSettings: [.condarc, .mambarc, pip.conf, etc/npmrc, conf/settings.xml, go.env, go/go.env, pkgs/urls,
                    pkgs/urls.txt, conda-meta/state, "etc/conda/activate.d/*"]
loginSigns: '(?is)<!--.*?-->(*SKIP)(*F)|://[^/\s]*@|/t/[\w-]{8,}|(token|secret|passw(or)?d|api_?key|_auth)\w*["'']?[ \t]*[=:>]'

# Variables that are kept. Those under `folders` name a toolchain, which is mounted too.
variables:
  [PATH, LANG, LC_ALL, LC_CTYPE, TZ, USER, LOGNAME, CC, CXX, CFLAGS, CXXFLAGS, CPPFLAGS, LDFLAGS,
   PKG_CONFIG_PATH, LD_LIBRARY_PATH, RUSTFLAGS, RUSTUP_TOOLCHAIN, GOFLAGS, GOTOOLCHAIN, CGO_ENABLED,
   PYENV_VERSION, RBENV_VERSION, CCACHE_BASEDIR, CCACHE_NOHASHDIR, XDG_CACHE_HOME, CARGO_HOME, CCACHE_DIR,
   COREPACK_HOME, GOPATH, GOCACHE, GOMODCACHE, GRADLE_USER_HOME, MAMBA_ROOT_PREFIX, NPM_CONFIG_CACHE,
   npm_config_cache, npm_config_store_dir, PNPM_HOME, PIP_CACHE_DIR, POETRY_CACHE_DIR, UV_CACHE_DIR,
   YARN_CACHE_FOLDER]
folders: [RUSTUP_HOME, JAVA_HOME, GOROOT, PYENV_ROOT, RBENV_ROOT, NVM_DIR, ASDF_DIR, ASDF_DATA_DIR, VOLTA_HOME,
          MISE_DATA_DIR, UV_PYTHON_INSTALL_DIR, CONDA_PREFIX, VIRTUAL_ENV]
# XDG_DATA_HOME is not kept, since agents must find their own data at its usual place. Where it has
# moved these, they are set.
dataFolders: [MAMBA_ROOT_PREFIX, MISE_DATA_DIR, PNPM_HOME, UV_PYTHON_INSTALL_DIR]
# Without the network, these have tools use what their caches hold. They would otherwise first ask
# their registry for news, and fail. uv does so in every new copy of a project that it has installed.
offlineVariables: { UV_OFFLINE: "1", CARGO_NET_OFFLINE: "true", npm_config_prefer_offline: "true" }
networkVariables: [http_proxy, https_proxy, no_proxy, HTTP_PROXY, HTTPS_PROXY, NO_PROXY]
# These are kept with the network too, and the certificates that they name are mounted.
certificateVariables: [SSL_CERT_FILE, SSL_CERT_DIR, CURL_CA_BUNDLE, REQUESTS_CA_BUNDLE, NODE_EXTRA_CA_CERTS,
                       GIT_SSL_CAINFO]
