#!/bin/sh
. "$DSH_SOURCE/tests/lib.sh"
. "$DSH_SOURCE/tests/sync/forge.sh"

# A clone with one task. Sync is off, and would go to the test's server.
clone() {
	start_server github
	echo "sync: {baseUrl: '$origin'}" | configure
	git init -q
	git remote add origin "$1"
	dshboard add Task >/dev/null
}

test_the_first_push_offers_to_enable() {
	clone git@example.test:acme/shop.git
	printf '# mine\nbell: false' >.dsh/config.yaml
	exits 4 dshboard sync push 1
	has "$said" "with acme/shop on GitHub, sending \$GITHUB_TOKEN to $origin; add --enable"
	exits 2 dshboard sync push 1 --enable --dry-run
	is "$(server .requests)" '[]'
	exits 0 dshboard sync push 1 --enable
	exits 0 dshboard sync
	is "$said" '1 task is in step'
	is "$(head -n 2 .dsh/config.yaml)" "$(printf '# mine\nbell: false')"

	cp -r . "$T/copy"
	exits 1 dshboard -C "$T/copy" sync
	has "$said" 'await trust'
	mkdir "$T/other"
	exits 1 dshboard -C "$T/other" sync
	has "$said" 'sync is off'
}

test_origins() {
	clone https://me:secret@gitlab.example.test/group/sub/shop.git/
	exits 4 dshboard sync
	has "$said" "group/sub/shop on GitLab, sending \$GITLAB_TOKEN to $origin/api/v4"
	lacks "$said" secret
	git remote set-url origin ssh://git@example.test:2222/acme/shop
	exits 4 dshboard sync
	has "$said" 'acme/shop on GitHub'
	git remote set-url origin ../elsewhere
	exits 1 dshboard sync
	has "$said" 'sync enable OWNER/REPO'
	exits 2 dshboard sync enable acme/..
	exits 2 dshboard sync enable 'acme/shop?x'
	exits 2 dshboard sync enable acme/shop --provider svn
	exits 0 dshboard sync enable acme/shop
	exits 0 dshboard sync push 1
}

test_enabling_trusts_nothing_else() {
	clone git@example.test:acme/shop.git
	echo 'launcher: [echo]' >.dsh/config.yaml
	exits 1 dshboard sync enable
	has "$said" 'dshboard trust'
	is "$(cat .dsh/config.yaml)" 'launcher: [echo]'
	echo 'unattended: true' | configure
	exits 0 dshboard trust
	exits 0 dshboard sync enable
	exits 0 dshboard list
	lacks "$said" trust
}

test_enabling_writes_through_no_link() {
	clone git@example.test:acme/shop.git
	echo 'bell: false' >"$T/outside"
	ln -s "$T/outside" .dsh/config.yaml
	exits 1 dshboard sync enable
	is "$(cat "$T/outside")" 'bell: false'
}

run_tests "$@"
