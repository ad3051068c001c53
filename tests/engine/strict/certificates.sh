#!/bin/sh
# The certificates that the environment names are trusted, by us and in the sandbox.
# shellcheck source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

unset SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE

# Makes $certs with own.pem, its key, and the link by which OpenSSL finds it.
make_certificate() {
	certs=$HOME/certs
	mkdir "$certs"
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test \
		-addext subjectAltName=IP:127.0.0.1 -keyout "$certs/own.key" -out "$certs/own.pem" 2>/dev/null
	hashed=$(openssl x509 -hash -noout -in "$certs/own.pem").0
	ln -s own.pem "$certs/$hashed"
}

# ask STATUS [VARIABLE=VALUE]: runs a task on the model.
ask() {
	exits "$1" env ${2:+"$2"} dshboard run "$(echo 'tasks: [{ id: a, prompt: x }]' | dshboard plan --file -)"
}

# The server sends its standard input to the next client that trusts it.
test_a_model_with_its_own_certificate() {
	project
	make_certificate
	mkfifo "$T/answers"
	exec 3<>"$T/answers"
	background sh -c 'exec "$@" <&3' sh openssl s_server -accept 127.0.0.1:0 -cert "$certs/own.pem" \
		-key "$certs/own.key" >"$T/server.log" 2>&1
	eventually grep -q ^ACCEPT "$T/server.log"
	echo "models: { m: { preset: deepseek, apiKeyEnv: '', baseUrl: 'https://$(sed -n 's/^ACCEPT //p' "$T/server.log")' } }" | configure
	ask 1
	has "$said" 'name the certificates to trust in SSL_CERT_FILE'
	ask 1 "SSL_CERT_FILE=$certs/missing"
	has "$said" "$certs/missing"
	for setting in "SSL_CERT_FILE=$certs/own.pem" "CURL_CA_BUNDLE=$certs/own.pem" "SSL_CERT_DIR=$T/none:$certs"; do
		printf 'HTTP/1.1 401 X\r\nContent-Length: 7\r\n\r\nReached' >&3
		ask 1 "$setting"
		has "$said" 'HTTP 401: Reached'
	done
}

test_the_sandbox_reads_certificates_and_no_keys() {
	project
	make_certificate
	cp "$certs/own.pem" "$HOME/bundle.pem"
	cat "$certs/own.pem" "$certs/own.key" >"$HOME/both.pem"
	export SSL_CERT_FILE="$HOME/bundle.pem" SSL_CERT_DIR="$certs" CURL_CA_BUNDLE="$HOME/both.pem"
	passes "grep -q CERTIFICATE \"\$SSL_CERT_FILE\"; grep -q CERTIFICATE \"\$SSL_CERT_DIR/$hashed\"
		test -n \"\$CURL_CA_BUNDLE\"; test ! -e \"\$CURL_CA_BUNDLE\"; test ! -e $certs/own.key" 'network: true'
}

run_tests "$@"
