#!/bin/sh
# What works in the checkout works in a task: a small real project of each kind, as a user who is
# not root, with no configuration, against package sources on loopback.
#
# Each project prints "hello 41" in the checkout, with the word from a dependency. A task changes
# the number, so its check passes only if it has both the dependency and the change. See `works`.
# The tests at the end change the dependencies instead. See `changes_dependencies`.
# shellcheck disable=SC2016,SC2119,SC2120 source=tests/interop/lib.sh
. "$DSH_SOURCE/tests/interop/lib.sh"

tools=$interop/projects/env
if [ -z "${DSH_ISOLATED:-}" ]; then
	need_conda gradle gradle=9 openjdk=21
	need_conda projects go-nocgo micromamba nodejs=24 pip pipx pnpm=10 python=3.12 rust uv
	isolate "$@"
fi

leave_root "$@"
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

# task COMMAND CHECK [FIELDS]: a writer, $id, runs the command, and its result is checked.
task() {
	saved=$(jq -n --arg run "$1" --arg check "$2" "{summary: \"Change\", tasks: [{id: \"t\", title: \"Change\",
		readOnly: false, writeScopes: [\"**\"], run: \$run, verify: [\$check]} + {${3:-}}]}" |
		dshboard plan --file - --json | jq -r '"\(.id) \(.tasks[0].id)"')
	plan=${saved% *} id=${saved#* }
	as_a_person approve "$plan"
	dshboard run "$plan" >/dev/null 2>&1 || :
}

# result_has CONDITION: by jq, on the result of the last task.
result_has() {
	[ "$(dshboard result "$id" --json | jq "$1")" = true ] ||
		die "not true: $1$(echo; cat "$T/said"; dshboard log "$id"; dshboard result "$id")"
}

# passes COMMAND CHECK [FIELDS]
passes() {
	task "$@"
	result_has '.checks[0].pass and .needsPerson == []'
}

commit() {
	git add .
	git commit -qm Project
}

# prints LINE COMMAND: a check that the command succeeds and prints that line.
prints() {
	echo "{ $2; } >/tmp/output 2>&1; status=\$?; cat /tmp/output; [ \$status = 0 ] && grep -qx '$1' /tmp/output"
}

# not_made_again FILE...: a check that the files still have the times that they have in the checkout.
not_made_again() {
	times=$(stat -Lc %.9Y "$@") || die "the checkout lacks $*"
	echo "[ \"\$(stat -Lc %.9Y $*)\" = '$times' ]"
}

# Lists all that no task may write to: the home folder with its caches, and the ignored files.
users_files() {
	find ~ . -path ./.git -prune -o -path ./.dsh -prune -o ! -name . -printf '%p %y %m %s %T@\n' | sort
}

note_users_files() {
	users_files >"$T/files"
}

users_files_are_untouched() {
	users_files | diff "$T/files" - || die "a task wrote to the user's files"
}

requests_so_far() {
	wc -l <"$T/sources/requests"
}

# builds COMMAND: in the checkout, where it prints "hello 41". It is the project's command from now on.
builds() {
	build=$1
	is "$(sh -c "$build" 2>&1 | tee "$T/built" | grep -x 'hello 41' || cat "$T/built")" 'hello 41'
	commit
}

# works SOURCE WARM: what the project's command does in the checkout, it does in a task and in its
# check. The command WARM passes afterwards if nothing but the change was made again.
works() {
	[ -n "$2" ] || die 'nothing tells whether the task is warm'
	note_users_files
	requests=$(requests_so_far)
	check="$(prints 'hello 42' "$build") && $2"
	passes "sed -i s/41/42/ $1 && $check" "$check"
	result_has "[.files[].path] == [\"$1\"] and .checks[0].passedBefore == false"

	# This change breaks the project. The file keeps its size and its time, as if it were built already.
	task "touch -r $1 /tmp/time && sed -i s/41/43/ $1 && touch -r /tmp/time $1" "$(prints 'hello 41' "$build")"
	result_has '.checks[0] | .pass == false and .passedBefore and (.output | contains("hello 43"))'
	is "$(requests_so_far)" "$requests"
	users_files_are_untouched
}

# node_package FOLDER
node_package() {
	echo 'node_modules' >.gitignore
	jq -n '{name: "app", version: "1.0.0", scripts: {test: "node main.js"}, dependencies: {hello: "1.0.0"}}' |
		put "$1/package.json"
	echo 'console.log(require("hello") + " 41")' >"$1/main.js"
}

npm_project() {
	start && with_toolchains
	node_package .
	npm install --silent --no-audit
	builds 'npm test --silent'
}

pnpm_project() {
	start && with_toolchains
	node_package packages/app
	echo '{"private": true}' >package.json
	echo 'packages: [packages/*]' >pnpm-workspace.yaml
	echo '{"name": "number", "version": "1.0.0"}' | put packages/number/package.json
	echo 'module.exports = 41' >packages/number/index.js
	echo 'console.log(require("hello") + " " + require("number"))' >packages/app/main.js
	pnpm --silent --filter app add 'number@workspace:*'
	pnpm --silent install
	builds 'pnpm --silent --filter app test'
}

python_sources() {
	printf '.venv\nvenv\n__pycache__\n' >.gitignore
	echo 'number = 41' >answer.py
	# Python itself misses an edit that keeps a file's size and comes within the same second.
	touch -d '1 minute ago' answer.py
	echo 'import hello, answer; print(hello.word, answer.number)' >main.py
}

pyproject() {
	printf '[project]\nname = "app"\nversion = "1.0"\nrequires-python = ">=3.12"\ndependencies = ["hello==1.0.0"]\n' >pyproject.toml
}

venv_project() {
	start && with_toolchains
	python_sources
	echo hello==1.0.0 >requirements.txt
	python3 -m venv venv
	venv/bin/pip install -q -r requirements.txt
	builds 'venv/bin/python main.py'
}

# uv installs the project itself too, with a backend that it fetches.
uv_project() {
	start && with_toolchains
	python_sources
	pyproject
	printf '[build-system]\nrequires = ["backend"]\nbuild-backend = "backend"\n' >>pyproject.toml
	mkdir src && mv answer.py src
	builds 'uv run main.py'
}

c_program() {
	echo 'const char *word(void) { return "hello"; }' >word.c
	printf '#include <stdio.h>\nconst char *word(void);\nint main(void) { printf("%%s 41\\n", word()); }\n' >main.c
}

go_project() {
	start
	mkdir -p ~/sdk/go
	(cd "$tools/go" && cp -rL VERSION bin go.env lib pkg src ~/sdk/go)
	PATH=$HOME/sdk/go/bin:$PATH
	go telemetry off
	go env -w GOPROXY="$sources/go" GONOSUMDB=corp.example CGO_ENABLED=0
	printf 'package main\nimport "corp.example/hello"\nfunc main() { println(hello.Word, 41) }\n' | put tools/app/main.go
	(cd tools/app && go mod init app && go get corp.example/hello@v1.0.0) 2>/dev/null
	echo /tools/app/app >.gitignore
	builds 'go -C tools/app build -v && tools/app/app'
}

cargo_project() {
	start && with_toolchains
	printf '[registries.corp]\nindex = "sparse+%s/cargo/"\ntoken = "private-login"\n' "$sources" | put ~/.cargo/config.toml
	echo target >.gitignore
	printf '[package]\nname = "app"\nedition = "2021"\n[dependencies]\nhello = { version = "=1.0.0", registry = "corp" }\n' >Cargo.toml
	echo 'fn main() { println!("{} 41", hello::WORD); }' | put src/main.rs
	builds 'cargo run'
}

# Java starts in half the time with these.
quick_java='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'

# Its module app needs the module words, which needs a package.
java_sources() {
	echo 'public class Words { public static String first() { return Hello.word(); } }' |
		put words/src/main/java/Words.java
	echo 'class Main { public static void main(String[] a) { System.out.println(Words.first() + " 41"); } }' |
		put app/src/main/java/Main.java
}

test_npm() {
	npm_project
	works main.js "$(not_made_again node_modules/hello/index.js)"
}

test_node_modules_in_a_subfolder() {
	start && with_toolchains
	node_package web
	(cd web && npm install --silent --no-audit)
	builds 'npm --prefix web test --silent'
	works web/main.js "$(not_made_again web/node_modules/hello/index.js)"
}

test_pnpm_workspace() {
	pnpm_project
	works packages/number/index.js "$(not_made_again packages/app/node_modules/hello/index.js)"
	# The user's store has all that it takes to install from nothing.
	passes 'touch new' "rm -r packages/app/node_modules/* node_modules/.[!.]* &&
		pnpm install --frozen-lockfile && $(prints 'hello 41' "$build")"
	users_files_are_untouched
}

test_venv() {
	venv_project
	works answer.py "$(not_made_again venv/lib/*/site-packages/hello/__pycache__/*)"
}

test_venv_with_only_a_pyproject() {
	start && with_toolchains
	python_sources
	pyproject
	python3 -m venv --without-pip .venv
	pip --python .venv/bin/python install -q hello==1.0.0
	builds '. .venv/bin/activate && python main.py'
	works answer.py "$(not_made_again .venv/lib/*/site-packages/hello/__pycache__/*)"
}

test_uv_run() {
	uv_project
	works src/answer.py "$(not_made_again .venv/lib/*/site-packages/hello/__pycache__/*)"
	# The user's cache has all that it takes to install from nothing.
	passes 'touch new' "$(prints 'hello 41' 'uv run --isolated main.py')"
	users_files_are_untouched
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
	builds "micromamba run -p $tools python main.py \$(micromamba run -n science printenv WORD)"
	works main.py "$(not_made_again "$environment/conda-meta/history")"
}

test_a_tool_that_pipx_linked() {
	start
	# pipx first installs pip, from the source too.
	mkdir "$T/sources/pypi/pip"
	cp "$tools"/lib/python3.12/ensurepip/_bundled/pip-*.whl "$T/sources/pypi/pip"
	(with_toolchains && pipx install -q hello==1.0.0 >/dev/null)
	PATH=$HOME/.local/bin:$PATH
	echo 41 >number
	builds 'say-hello number'
	works number "$(not_made_again ~/.local/bin/say-hello)"
}

test_cmake() {
	needs cmake /usr/bin/cmake
	start
	c_program
	echo build >.gitignore
	printf 'cmake_minimum_required(VERSION 3.10)\nproject(app C)\nadd_executable(app main.c word.c)\n' >CMakeLists.txt
	cmake -B build >/dev/null
	builds 'cmake --build build && build/app'
	works main.c "$(not_made_again build/Makefile build/CMakeFiles/app.dir/word.c.o)"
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
	builds 'make -s && ./app'
	works main.c "$(not_made_again configure Makefile word.o)"
}

# Every build is from nothing, so only ccache can spare the compiler.
test_ccache() {
	needs ccache /usr/lib/ccache/cc
	start
	PATH=/usr/lib/ccache:$PATH
	c_program
	printf '*.o\napp\n' >.gitignore
	printf 'CFLAGS = -g\napp: main.o word.o\n\t$(CC) -o $@ $^\n' >Makefile
	builds 'make -B && ./app'
	works main.c "[ \$(ccache --print-stats | awk '/^(direct|preprocessed)_cache_hit/ { n += \$2 } END { print n }') = 1 ]"
}

test_git_describe() {
	start
	git commit -q --allow-empty -m First
	git tag -am Release hello
	echo 41 >number
	builds 'echo "$(git describe --abbrev=0) $(cat number)"'
	# Nothing is built here, so the copy only has to be at the same commit.
	works number "[ \$(git describe) = $(git describe) ]"
}

# With -v, Go names each package that it compiles.
test_go_in_the_home_folder() {
	go_project
	works tools/app/main.go "! grep -vx -e app -e 'hello 42' /tmp/output"
}

test_cargo() {
	cargo_project
	works src/main.rs "$(not_made_again target/debug/deps/libhello-*.rlib)"
}

# words_not_compiled_again FOLDER: a check that named the class by its path would count as running it.
words_not_compiled_again() {
	cd "$1" && echo "(cd $1 && $(not_made_again Words.class))"
}

# maven_plugin NAME: its element in a pom, with the version that Debian has.
maven_plugin() {
	set -- "$1" "/usr/share/maven-repo/org/apache/maven/plugins/$1/"[0-9]*
	echo "<plugin><artifactId>$1</artifactId><version>${2##*/}</version></plugin>"
}

# maven_module NAME DEPENDENCY
maven_module() {
	cat >"$1/pom.xml" <<-EOF
	<project><modelVersion>4.0.0</modelVersion><artifactId>$1</artifactId>
	<parent><groupId>corp</groupId><artifactId>all</artifactId><version>1.0</version></parent>
	<dependencies><dependency><groupId>corp</groupId><artifactId>$2</artifactId><version>1.0</version></dependency></dependencies>
	</project>
	EOF
}

test_maven() {
	for plugin in compiler resources; do
		needs "maven default-jdk-headless libmaven-$plugin-plugin-java" \
			"/usr/share/maven-repo/org/apache/maven/plugins/maven-$plugin-plugin"
	done
	needs junit5 /usr/share/maven-repo/org/junit/junit-bom
	start --maven
	# Java takes the home folder from /etc/passwd, which has none for this user.
	echo "-Duser.home=$HOME $quick_java" | put .mvn/jvm.config
	put ~/.m2/settings.xml <<-EOF
	<settings><servers><server><id>corp</id><username>me</username><password>private-login</password></server></servers>
	<mirrors><mirror><id>corp</id><mirrorOf>*</mirrorOf><url>$sources/maven</url></mirror></mirrors></settings>
	EOF
	echo target >.gitignore
	cat >pom.xml <<-EOF
	<project><modelVersion>4.0.0</modelVersion><groupId>corp</groupId><artifactId>all</artifactId><version>1.0</version>
	<packaging>pom</packaging><modules><module>words</module><module>app</module></modules>
	<properties><maven.compiler.release>11</maven.compiler.release></properties>
	<build><plugins>$(maven_plugin maven-compiler-plugin)$(maven_plugin maven-resources-plugin)</plugins></build></project>
	EOF
	java_sources
	maven_module words hello
	maven_module app words
	builds 'mvn -B -q compile && echo &&
		java -cp "app/target/classes:words/target/classes:$HOME/.m2/repository/corp/hello/1.0/hello-1.0.jar" Main'
	works app/src/main/java/Main.java "$(words_not_compiled_again words/target/classes)"
}

test_gradle() {
	export JAVA_HOME="$interop/gradle/env/lib/jvm"
	PATH=$interop/gradle/env/bin:$PATH
	start --maven
	# Java takes the home folder from /etc/passwd, which has none for this user.
	export GRADLE_USER_HOME="$HOME/.gradle"
	echo "allprojects { repositories { maven { url = '$sources/maven'; allowInsecureProtocol = true } } }" |
		put ~/.gradle/init.gradle
	printf 'build\n.gradle\n' >.gitignore
	java_sources
	echo "org.gradle.jvmargs=$quick_java" >gradle.properties
	echo "include 'words', 'app'" >settings.gradle
	printf "plugins { id 'java-library' }\ndependencies { api 'corp:hello:1.0' }\n" >words/build.gradle
	printf "plugins { id 'application' }\ndependencies { implementation project(':words') }\napplication.mainClass = 'Main'\n" \
		>app/build.gradle
	builds 'gradle --no-daemon run'
	works app/src/main/java/Main.java "$(words_not_compiled_again words/build/classes/java/main)"
}

# changes_dependencies COMMAND INSTALL: the command upgrades hello, adds extra, and has the project
# print "howdyextra 41". INSTALL brings the checkout's dependencies up to date.
changes_dependencies() {
	check=$(prints 'howdyextra 41' "$build")
	# The project's checks never have the network, so they show what was installed for them.
	jq -n --arg check "$check" '{verify: [$check]}' | put ~/.config/dshboard/config.yaml
	note_users_files
	passes "! grep -rs private-login ~/.npmrc ~/.cargo/config.toml && $1" true 'network: true'
	result_has '.checks[1] | .pass and .passedBefore == false'
	fetched=$id
	requests=$(requests_so_far)

	# Without the network, nothing is fetched for the same change, and a person is asked.
	task "touch other && echo $(dshboard diff "$fetched" | base64 -w 0) | base64 -d | git apply" true
	result_has '.checks[0].pass and (.needsPerson[0].text | contains("network: [registries]"))'
	users_files_are_untouched

	# The next task has no network either, and the checkout has not installed anything.
	as_a_person accept "$fetched"
	note_users_files
	passes "$check && touch next" true
	result_has '.checks[1] | .pass and .passedBefore'
	is "$(requests_so_far)" "$requests"
	users_files_are_untouched

	sh -c "$2" >"$T/built" 2>&1 || die "$(cat "$T/built")"
	passes "$check && touch last" true
	result_has '.checks[1].pass'
}

test_a_task_that_adds_a_dependency() {
	npm_project
	changes_dependencies 'npm install --no-audit hello@1.1.0 extra && sed -i "s/ + / + require(\"extra\") + /" main.js' \
		'npm install --no-audit'
}

test_a_task_that_adds_a_dependency_with_pnpm() {
	pnpm_project
	changes_dependencies 'pnpm --filter app add hello@1.1.0 extra &&
		sed -i "s/ + / + require(\"extra\") + /" packages/app/main.js' 'pnpm install'
}

use_extra_in_python='sed -i "s/import /&extra, /; s/hello.word/& + extra.word/" main.py'

test_a_task_that_adds_a_dependency_with_pip() {
	venv_project
	install='venv/bin/pip install -r requirements.txt'
	changes_dependencies "printf 'hello==1.1.0\nextra\n' >requirements.txt && $install && $use_extra_in_python" "$install"
}

test_a_task_that_adds_a_dependency_with_uv() {
	uv_project
	changes_dependencies "uv add hello==1.1.0 extra && $use_extra_in_python" 'uv sync'
}

test_a_task_that_adds_a_dependency_with_cargo() {
	cargo_project
	changes_dependencies 'cargo add --registry corp hello@1.1.0 extra &&
		sed -i "s/{}/{}{}/; s/hello::WORD/&, extra::WORD/" src/main.rs && cargo build' 'cargo build'
}

test_a_task_that_adds_a_dependency_with_go() {
	go_project
	changes_dependencies 'cd tools/app && go get corp.example/hello@v1.1.0 corp.example/extra &&
		sed -i "s|^import.*|&\nimport \"corp.example/extra\"|; s/hello.Word/& + extra.Word/" main.go && go mod tidy' \
		'go -C tools/app mod download'
}

# The first task has no checks. The others have no network, and install from nothing.
test_what_a_task_has_fetched_serves_later_installs() {
	npm_project
	task 'npm install --no-audit extra' '' 'network: true, verify: []'
	as_a_person accept "$id"
	note_users_files
	check="node -e 'require(\"extra\")'"
	passes 'touch next' "npm ci --no-audit && $check"
	passes 'npm uninstall --no-audit hello' "$check && test ! -e node_modules/hello"
	users_files_are_untouched
}

# notices_an_install CHECK INSTALL: the check fails until the user installs what it needs.
notices_an_install() {
	task 'touch one' "$1"
	result_has '.checks[0] | .pass == false and .passedBefore == false'
	sh -c "$2" >"$T/built" 2>&1 || die "$(cat "$T/built")"
	task 'touch two' "$1"
	result_has '.checks[0] | .pass and .passedBefore'
}

test_an_install_in_the_checkout_is_noticed() {
	npm_project
	notices_an_install "node -e 'require(\"extra\")'" 'npm install --no-audit --no-save extra'
}

test_an_install_in_the_home_folder_is_noticed() {
	cargo_project
	rm -r ~/.cargo/registry
	notices_an_install 'cargo run --offline' 'cargo fetch'
}

run_tests "$@"
