#!/bin/sh
# What works in the checkout works in a task: a small real project of each kind, as a user who is
# not root, with no configuration, against package sources on loopback.
#
# Each project prints "hello 41" in the checkout, with the word from a dependency. A task changes
# the number, so its check passes only if it has both the dependency and the change.
# shellcheck disable=SC2016,SC2119,SC2120 source=tests/interop/lib.sh
. "$DSH_SOURCE/tests/interop/lib.sh"

tools=$interop/projects/env
if [ -z "${DSH_ISOLATED:-}" ]; then
	need_conda projects go-nocgo micromamba nodejs=24 pip pipx pnpm=10 python=3.12 rust uv
	isolate "$@"
fi

# Root's own folders may be closed to others, so the other user gets copies of what it needs.
if [ "$(id -u)" = 0 ]; then
	shared=$(mktemp -d) || exit
	trap 'rm -rf "$shared"' EXIT
	cp "$DSH_BUILD/dshboard" "$shared" || exit
	(cd "$DSH_SOURCE" && cp --parents tests/lib.sh tests/engine/lib.sh tests/interop/* "$shared") || exit
	chmod -R a+rX "$shared"
	set -- sh "$shared/tests/interop/projects.sh" "$@"
	cd "$shared" && env -i PATH=/usr/bin:/bin DSH_ISOLATED=1 DSH_BUILD="$shared" DSH_SOURCE="$shared" \
		DSH_INTEROP_CACHE="$interop" setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
	exit
fi
[ -x "$tools/bin/python3" ] || die "this user cannot read $tools; set DSH_INTEROP_CACHE to another folder"

# needs PACKAGE FILE: skips the test unless this file of Debian's package is there.
needs() {
	[ ! -e "$2" ] || return 0
	echo "SKIPPED: on Debian, apt-get install $1"
	exit 0
}

# start [--maven]: makes the workspace a repository, and serves the package sources at $sources.
start() {
	unset XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME
	git init -q -b main
	git config user.name Tester
	git config user.email tester@example.invalid
	background "$tools/bin/python3" "$DSH_SOURCE/tests/interop/package-sources.py" "$T/sources" "$@"
	eventually test -s "$T/sources/url"
	sources=$(cat "$T/sources/url")
}

# put PATH: saves standard input there.
put() {
	mkdir -p "$(dirname "$1")"
	cat >"$1"
}

# As when a conda environment is active. The registries have logins, which no task needs.
with_toolchains() {
	PATH=$tools/bin:$PATH
	printf 'registry=%s/npm/\n%s/npm/:_authToken=private-login\n' "$sources" "${sources#http:}" | put ~/.npmrc
	printf '[global]\nindex-url = %s/pypi\n' "$sources" | put ~/.config/pip/pip.conf
	printf '[[index]]\nurl = "%s/pypi"\ndefault = true\n' "$sources" | put ~/.config/uv/uv.toml
}

# as_a_person ARGS...: dshboard on a terminal, where it may approve and accept with no configuration.
as_a_person() {
	command script -qec "dshboard $*" /dev/null </dev/null >"$T/said" || die "$(cat "$T/said")"
}

# checked COMMAND CHECK [FIELDS]: a writer runs the command, and its result passes the check.
checked() {
	saved=$(jq -n --arg run "$1" --arg check "$2" "{summary: \"Change\", tasks: [{id: \"t\", title: \"Change\",
		readOnly: false, writeScopes: [\"**\"], run: \$run, verify: [\$check]} + {${3:-}}]}" |
		dshboard plan --file - --json | jq -r '"\(.id) \(.tasks[0].id)"')
	plan=${saved% *} id=${saved#* }
	as_a_person approve "$plan"
	dshboard run "$plan" >/dev/null 2>&1 || :
	[ "$(dshboard result "$id" --json | jq '.checks != [] and all(.checks[]; .pass)')" = true ] ||
		die "$(cat "$T/said"; dshboard log "$id"; dshboard result "$id")"
}

commit() {
	git add .
	git commit -qm Project
}

# works SOURCE COMMAND: what the command does in the checkout, it does in a task and in its check.
works() {
	is "$(sh -c "$2" | tail -n 1)" 'hello 41'
	commit
	check="{ $2; } | tee /dev/stderr | grep -qx 'hello 42'"
	before=$(fingerprint)
	checked "sed -i s/41/42/ $1 && $check" "$check"
	is "$(dshboard result "$id" --json | jq -r '[.files[].path] | join(" ")')" "$1"
	is "$(fingerprint)" "$before"
}

# node_package FOLDER
node_package() {
	echo 'node_modules' >.gitignore
	echo '{"name": "app", "version": "1.0.0", "scripts": {"test": "node main.js"},
		"dependencies": {"hello": "1.0.0"}}' | put "$1/package.json"
	echo 'console.log(require("hello") + " 41")' >"$1/main.js"
}

python_project() {
	printf '.venv\nvenv\n__pycache__\n' >.gitignore
	echo 'import hello; print(hello.word, 41)' >main.py
}

pyproject() {
	printf '[project]\nname = "app"\nversion = "1.0"\nrequires-python = ">=3.12"\ndependencies = ["hello"]\n' >pyproject.toml
}

c_program() {
	echo 'const char *word(void) { return "hello"; }' >word.c
	printf '#include <stdio.h>\nconst char *word(void);\nint main(void) { printf("%%s 41\\n", word()); }\n' >main.c
}

test_npm() {
	start && with_toolchains
	node_package .
	npm install --silent --no-audit
	works main.js 'npm test --silent'
}

test_node_modules_in_a_subfolder() {
	start && with_toolchains
	node_package web
	(cd web && npm install --silent --no-audit)
	works web/main.js 'cd web && npm test --silent'
}

test_pnpm_workspace() {
	start && with_toolchains
	node_package packages/app
	echo '{"private": true}' >package.json
	echo 'packages: [packages/*]' >pnpm-workspace.yaml
	echo '{"name": "number", "version": "1.0.0"}' | put packages/number/package.json
	echo 'module.exports = 41' >packages/number/index.js
	echo 'console.log(require("hello") + " " + require("number"))' >packages/app/main.js
	pnpm --silent --filter app add 'number@workspace:*'
	pnpm --silent install
	works packages/number/index.js 'pnpm --silent --filter app test'
	checked "test \$(pnpm store path) = $(pnpm store path) && touch new" \
		'pnpm --dir packages/number add --offline hello@1.0.0'
}

test_venv() {
	start && with_toolchains
	python_project
	echo hello >requirements.txt
	python3 -m venv --without-pip venv
	pip --python venv/bin/python install -q -r requirements.txt
	works main.py 'venv/bin/python main.py'
}

test_venv_with_only_a_pyproject() {
	start && with_toolchains
	python_project
	pyproject
	python3 -m venv --without-pip .venv
	pip --python .venv/bin/python install -q hello
	works main.py '. .venv/bin/activate && python main.py'
}

test_uv_run() {
	start && with_toolchains
	python_project
	pyproject
	works main.py 'uv run -q main.py'
}

# Only micromamba itself is on PATH. The environments are found by name, and by conda's list.
test_micromamba_run() {
	start
	mkdir -p ~/.local/bin && cp "$tools/bin/micromamba" ~/.local/bin
	PATH=$HOME/.local/bin:$PATH
	micromamba create -q -y --offline -n science
	environment=$(micromamba run -n science printenv CONDA_PREFIX)
	echo 'export WORD=hello' | put "$environment/etc/conda/activate.d/word.sh"
	echo "$tools" >>~/.conda/environments.txt
	echo 'import sys; print(sys.argv[1], 41)' >main.py
	works main.py "micromamba run -p $tools python main.py \$(micromamba run -n science printenv WORD)"
}

test_a_tool_that_pipx_linked() {
	start
	# pipx first installs pip, from the source too.
	mkdir "$T/sources/pypi/pip"
	cp "$tools"/lib/python3.12/ensurepip/_bundled/pip-*.whl "$T/sources/pypi/pip"
	(with_toolchains && pipx install -q hello >/dev/null)
	PATH=$HOME/.local/bin:$PATH
	echo 41 >number
	works number 'say-hello number'
}

test_cmake() {
	needs cmake /usr/bin/cmake
	start
	c_program
	echo build >.gitignore
	printf 'cmake_minimum_required(VERSION 3.10)\nproject(app C)\nadd_executable(app main.c word.c)\n' >CMakeLists.txt
	cmake -B build >/dev/null
	works main.c 'cmake --build build && build/app'
}

test_autotools() {
	needs automake /usr/bin/automake
	start
	c_program
	printf 'AC_INIT([app], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n' >configure.ac
	printf 'bin_PROGRAMS = app\napp_SOURCES = main.c word.c\n' >Makefile.am
	printf '%s\n' '*.o' .deps Makefile Makefile.in aclocal.m4 app autom4te.cache compile config.log config.status \
		configure depcomp install-sh missing >.gitignore
	autoreconf -i 2>/dev/null && ./configure -q
	works main.c 'make -s && ./app'
}

test_git_describe() {
	start
	git commit -q --allow-empty -m First
	git tag -am Release hello
	echo 41 >number
	works number 'echo "$(git describe --abbrev=0) $(cat number)"'
}

test_go_in_the_home_folder() {
	start
	mkdir -p ~/sdk/go
	(cd "$tools/go" && cp -rL VERSION bin go.env lib pkg src ~/sdk/go)
	PATH=$HOME/sdk/go/bin:$PATH
	go env -w GOPROXY="$sources/go" GONOSUMDB=corp.example CGO_ENABLED=0
	export CGO_ENABLED=0
	printf 'package main\nimport "corp.example/hello"\nfunc main() { println(hello.Word, 41) }\n' | put tools/app/main.go
	(cd tools/app && go mod init app && go mod tidy) 2>/dev/null
	works tools/app/main.go 'cd tools/app && go run -v . 2>&1'
	dshboard log "$id" | grep -x ' *runtime' && die 'the build cache was cold'
	:
}

test_cargo() {
	start && with_toolchains
	printf '[registries.corp]\nindex = "sparse+%s/cargo/"\ntoken = "private-login"\n' "$sources" | put ~/.cargo/config.toml
	echo target >.gitignore
	printf '[package]\nname = "app"\nedition = "2021"\n[dependencies]\nhello = { version = "1", registry = "corp" }\n' >Cargo.toml
	echo 'fn main() { println!("{} 41", hello::WORD); }' | put src/main.rs
	works src/main.rs 'cargo run 2>&1'
	lacks "$(dshboard log "$id")" 'Compiling hello'
}

# maven_plugin NAME: its element in a pom, with the version that Debian has.
maven_plugin() {
	set -- "$1" "/usr/share/maven-repo/org/apache/maven/plugins/$1/"[0-9]*
	echo "<plugin><artifactId>$1</artifactId><version>${2##*/}</version></plugin>"
}

test_maven() {
	for plugin in compiler resources; do
		needs "maven default-jdk-headless libmaven-$plugin-plugin-java" \
			"/usr/share/maven-repo/org/apache/maven/plugins/maven-$plugin-plugin"
	done
	needs junit5 /usr/share/maven-repo/org/junit/junit-bom
	start --maven
	# Java takes the home folder from /etc/passwd, which has none for this user.
	echo "-Duser.home=$HOME" | put .mvn/jvm.config
	put ~/.m2/settings.xml <<-EOF
	<settings><servers><server><id>corp</id><username>me</username><password>private-login</password></server></servers>
	<mirrors><mirror><id>corp</id><mirrorOf>*</mirrorOf><url>$sources/maven</url></mirror></mirrors></settings>
	EOF
	echo target >.gitignore
	cat >pom.xml <<-EOF
	<project><modelVersion>4.0.0</modelVersion><groupId>corp</groupId><artifactId>app</artifactId><version>1</version>
	<properties><maven.compiler.release>11</maven.compiler.release></properties>
	<dependencies><dependency><groupId>corp</groupId><artifactId>hello</artifactId><version>1.0</version></dependency></dependencies>
	<build><plugins>$(maven_plugin maven-compiler-plugin)$(maven_plugin maven-resources-plugin)</plugins></build></project>
	EOF
	echo 'class Main { public static void main(String[] a) { System.out.println(Hello.word() + " 41"); } }' |
		put src/main/java/Main.java
	works src/main/java/Main.java \
		'mvn -B -q compile >&2 && java -cp "target/classes:$HOME/.m2/repository/corp/hello/1.0/hello-1.0.jar" Main'
}

test_a_task_that_adds_a_dependency() {
	start && with_toolchains
	node_package .
	npm install --silent --no-audit
	commit
	check='node -p "require(\"hello\") + require(\"extra\")" | grep -x helloextra'
	checked '! grep private-login ~/.npmrc && npm install --no-audit extra' "$check" 'network: true'
	as_a_person accept "$id"
	test ! -e node_modules/extra
	# The next task has no network, and the checkout has not installed the new dependency.
	checked "$check && touch next" "$check"
}

run_tests "$@"
