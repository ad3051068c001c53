# What counts as a secret, for snapshots, mounts and masking. src/config/secrets.c reads it, and
# dshboard-safety(7) explains it. Each list holds regular expressions, any of which may match.

# --- Files, by name. Letter case does not count, and the whole name must match.

# What editors and people add to the name of a copy. It is taken off before the name is judged.
copyMarks:
  - '^#|#$|~$'
  - '[._-](bak|backup|old|orig|save|saved|copy|tmp|sw[op]|local|\d+)$'
  - ' (copy|\(\d+\))'

# These are code, but their frameworks have them for the logins of one machine.
localSettingsNames:
  - 'wp-config\.php|LocalSettings\.php|settings\.local\.php|(local_settings|settings_local)\.py'

# Source code and libraries. `credentials.py` is about secrets, and is none.
codeNames:
  - '.*\.(c|h|cc|cpp|cxx|hh|hpp|m|mm|rs|go|zig|java|kt|scala|clj|cs|swift|dart|py|pyi|pyc|rb|php|pl|pm)'
  - '.*\.(lua|r|jl|ex|exs|erl|hs|ml|js|jsx|mjs|cjs|ts|tsx|vue|svelte|css|html|md|rst|proto|tf)'
  - '.*\.(o|a|so|so\.[\d.]+|la|pc|cmake|jar|class)'

# Examples, and the public half of a pair.
publicNames:
  - '(.*[._-])?(example|sample|template|tmpl|dist|defaults|schema)(\.[a-z]+)?'
  - '.*\.(pub|crt|cer|csr|d\.ts)'
# The end of a path whose folder shows that the name misleads: workflows and translations.
publicPaths:
  - '\.github/workflows/[^/]*\.ya?ml'
  - '(locales?|i18n|l10n|langs?|translations?|messages)/(.*/)?auth\.json'

secretNames:
  # Environments
  - '\.*\.env([._-].*)?|.+\.env|\.envrc(\..*)?|\.flaskenv|\.dev\.vars(\..*)?'
  - 'env\.(prod|production|staging|dev|development|local)|local\.settings\.json'
  # Logins of tools
  - '\.?auth\.json|\.?vault[_-]?pass(word)?(\.txt)?|wg\d+\.conf'
  - '[._]netrc|\.(npmrc|pypirc|pgpass|my\.cnf|git-credentials|htpasswd|s3cfg|boto|dockercfg|authinfo)'
  - 'kubeconfig([._-].*)?|.*\.kubeconfig|rclone\.conf'
  # What shells and browsers remember
  - '\..*[_-]history|\.histfile|fish_history|(.*[._-])?cookies\.(txt|sqlite)'
  # Keys and key stores
  - 'id_(rsa|dsa|ecdsa|ed25519|xmss)([._-].*)?|.*[_-](rsa|ecdsa|ed25519)|ssh_host_.*_key'
  - '.*\.(p12|pfx|p8|ppk|jks|keystore|kdbx|keytab|ovpn|secret|secrets|token)'
  # Infrastructure
  - '.*\.(tfvars|tfvars\.json|tfstate)'
  # Data that is named for what it holds. `tokens.json` is usually a design's or a language model's.
  - '\.?(credentials?|secrets?|passwords?)|\.(.*[_-])?(token|api[_-]?key)|.*[_-](token|password|passwd|secret)'
  - '(.*[._-])?(credentials?|creds|secrets|passwords|api[_-]?keys?)([._-].*)?\.(json|ya?ml|toml|ini|cfg|conf|properties|txt|csv)'
  - '(.*[._-])?secret(?![_-]scan)([._-].*)?\.(json|ya?ml|toml|ini|cfg|conf|properties)'
  # At the start of a text's name, "secret" is often an adjective, as in `secret_santa.txt`.
  - '(.*[._-]secret([._-].*)?|secret([._-].*(key|token|pass|code|phrase|prod|stag|dev|\d).*|\..*)?)\.(txt|csv)'
  - '(.*[._-])?token\.(json|ya?ml|toml|ini|txt|pickle)|service[_-]?account.*\.json'
  - '\.?secrets?\.sh|(.*[._-])?password\.txt'

# These hold either half of a pair, so they are secret unless their content is public.
keyNames: ['.*\.(pem|key)']

# All that is in these is secret.
secretFolders: ['\.(ssh|aws|azure|kube|gnupg|secrets|password-store)']
# The end of a path.
secretPaths: ['\.docker/config\.json', 'gh/hosts\.yml', 'secrets/(?-i:[a-z0-9_-]+)(\.txt)?']

# The end of the path of a file in which `passwordSettings` count. They also do in `secretNames`.
settingsNames:
  - '[^/]*\.(ini|cfg|cnf|conf|config|properties|toml|ya?ml|jsonc?|xml)'
  - '([^/]*[._-])?((set)?env|environment|vars|exports|(app)?settings|config|local|secrets?|credentials)([._-][^/]*)?\.(sh|bash|zsh|fish|py|php|rb|js)'
  - '(settings|config)/[^/]*\.(sh|py|php)|(set)?env|\.(bashrc|zshrc|zshenv|(bash_)?profile)'
  - '([^/]*\.)?(Docker|Container)file([._-][^/]*)?'
# People fill in these samples in place, so they count as settings files whatever their name says.
filledSampleNames: ['(.*\.)?env([._-].*)?[._-](example|sample|template|tmpl|dist|defaults)']
# With one of these words in its path, such a file has made-up passwords.
samplePaths:
  - 'tests?|(?-i:[a-z]+Tests?)|testing|testdata|specs?|fixtures?|mocks?|e2e'
  - 'examples?|samples?|template|dist|docs?'

# --- Content. Letter case counts.

# A line that starts like this makes a file with a section's number a manual page.
manualTitles: ['\.(TH|Dt) +\S+ +"?\d']
# A program that only mentions the first line of a key does not match. A match takes in the whole
# key, so that one key can be told from another.
privateKeys:
  - '-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----(\r?\n\s*[A-Za-z0-9+/]|(\\r|\\n| )+[A-Za-z0-9+/]{20})(?s:.*?)(?=-----|\z)'
  # As string literals that follow one another
  - '-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----(\\r|\\n)*["''`][\s+,.\\]*b?["''`](\\n)?[A-Za-z0-9+/]{32}(?s:.*?)(?=-----|\z)'
  # In base64, where "PRIVATE KEY" has three spellings
  - 'LS0tLS1CRUdJTi[A-Za-z0-9+/]{0,16}(UFJJVkFURSBLRV|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW)[A-Za-z0-9+/]{32,}'
  # WireGuard
  - 'PrivateKey *= *[A-Za-z0-9+/]{43}='
  - 'PuTTY-User-Key-File-\d: \S+\r?\nEncryption:(?s:.*?)(?=Private-MAC|\z)'
  - 'AGE-SECRET-KEY-1[A-Z0-9]{58}'
publicKeys:
  - '-----BEGIN [A-Z0-9 ]*(CERTIFICATE|PUBLIC KEY|PARAMETERS|CRL)'
  - '^ssh-(rsa|ed25519) '

# Each must start a word.
tokens:
  - 'gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}'       # GitHub
  - 'gl(pat|dt|rt)-[\w-]{20,}'                            # GitLab
  - 'sk-(ant|proj|svcacct|or)-[\w-]{24,}|sk-[A-Za-z0-9]{32,}' # model providers
  - 'hf_[A-Za-z0-9]{34,}|gsk_[A-Za-z0-9]{48,}'            # Hugging Face, Groq
  - '(AKIA|ASIA)[A-Z0-9]{16}\b'                           # AWS
  - 'AIza[\w-]{35}|ya29\.[\w-]{30,}|GOCSPX-[\w-]{28}'     # Google
  - 'xox[abeprs]-\d+-[A-Za-z0-9-]{10,}'                   # Slack
  - 'hooks\.slack\.com/services/T[A-Z0-9]{8,}/B[A-Z0-9]{8,}/[A-Za-z0-9]{20,}'
  - 'discord(app)?\.com/api/webhooks/\d{17,}/[\w-]{60,}'  # Discord
  - '[sr]k_live_[A-Za-z0-9]{20,}'                         # Stripe
  - 'npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,}|dckr_pat_[\w-]{27}' # package registries
  - 'SG\.[\w-]{22}\.[\w-]{43}|hvs\.[\w-]{24,}|do[por]_v1_[a-f0-9]{64}' # SendGrid, Vault, DigitalOcean
# A token with this in it comes from a manual.
exampleTokens: ['EXAMPLE', 'xxxxxxxx', 'XXXXXXXX']

# A URL whose password has ten characters or more, with a digit before a letter. Passwords in
# manuals and templates are words, numbered words or variables. The match is the password alone.
loginUrls:
  - '://[^\s:/@]*:\K(?=[^\s@]*\d[A-Za-z])(?!%|(?i:[^\s@]*passw))[\w!%*+=^~.-]{10,}(?=@(?!([\w-]+\.)*example\b)\w)'

# The end of the name of a setting that holds a password or a key. Letter case does not count.
passwordNames:
  - 'passw(or)?d|(?<=[_.-])pass|(?<=[_.;-])pwd|requirepass|masterauth|(api|access|account)[_-]?key|token'
  # Kubernetes refers to its secrets by names such as `pg15-auth`.
  - '(?<!existing)secret([_-]?key)?(?!["'']?: *["'']?(?-i:[a-z]+\d{0,3}[a-z]?([.-][a-z]*\d{0,3}[a-z]?)+)(["''\s,]|$))'
# What follows such a name, up to the end of its value. The value starts at \K, and has eight
# characters or more.
passwordSettings:
  - '["'']?\]?[ \t]*(=>|[=:,])[ \t]*["'']\K[^\s"'']{8,}(?=["''])'
  # Without quotes, it must end its line...
  - '[ \t]*[=:][ \t]*\K(?![!*&]|\w+\.[A-Za-z_])[^\s"''`$(){}\[\]<>,;]{8,}(?=["'';]?[ \t]*(#.*)?\r?$)'
  # ...or have a digit before a letter, as few variables do: in a connection string, a flow map or a
  # list of variables
  - '(=|: +)\K(?![!*&]|\w+\.[A-Za-z_]|\w*(?i:pass|secret|token|key))(?=[^\s"''<,;&]*\d[A-Za-z])[^\s"''`(){}\[\]<>,;&]{8,}(?=[,;"''<&]| *\}| +(\\|\w+=))'
  # After a space, as in a Dockerfile's `ENV NAME VALUE`
  - '(?<=[A-Z])[ \t]+["'']?\K(?=[^\s"'']*\d[A-Za-z])[^\s"''`$(){}\[\]<>,;=]{8,}(?=["'']?[ \t]*\r?$)'
  # An XML element, and Redis's settings
  - '>(?<!/>)\K[^\s<]{8,}(?=</)'
  - '(?<=requirepass|masterauth)[ \t]+["'']?\K[^\s"'']{8,}'
  # A name and then a value, as Kubernetes and XML have them
  - '["'']?,?\s+["'']?value["'']?[ \t]*[=:][ \t]*["'']?\K(?![!*&])[^\s"'']{8,}'
  - '</(name|key)>\s*<(value|string)>\K[^\s<]{8,}(?=</)'
# A value with this in it is made up, or names the place of the real one.
examplePasswords:
  - '^(test|demo|your)|example|sample|change|dummy|fake|insecure|xxxx|1234|://'
  # Words with a short number, such as `postgres16` or `db-login-v2`
  - '^(?-i:[a-z_-]+|[A-Z_]+)\d{1,3}$'
  # It lacks a letter or a digit. The escape of a letter in a translated label is no digit.
  - '^[^a-z]*$|^(\\u(?!00[0-7])[0-9a-f]{4}|\D)*+$'
  # Words in another script
  - '(\\u(?!00[0-7])[0-9a-f]{4}){2}|[\x80-\xff]{6}'
  # The address of a secret in a vault, such as `projects/123/secrets/db1` or `prod/db1`
  - '(^|/)secrets?/|^arn:aws|^(?-i:([a-z_-]*\d*/)+[a-z_-]+\d{0,3})$'
  # Variables, paths, templates, expressions such as `env(NAME)` or `a[0].b`, and versions
  - '^([$%/~<@]|\./)|[$#%{]\{|\{[\w.:-]*\}|^[a-z_.]+\(.*\)$|\[-?\d+\]\.|^[\^v>=]*\d+\.\d+\.'

# --- Values of variables. Letter case counts.

secretVariables:
  - '(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS)(_|$)'
  - '_(PASS|PWD|PAT)$'
# Such a variable only names a secret, or holds another kind of key...
namingVariables:
  - '_(FILE|FILENAME|PATH|DIR|NAME|PREFIX|TYPE|HEADER)$'
  - '(^|_)(CACHE|SORT|PARTITION|PRIMARY|FOREIGN|ROUTING|PROJECT|OBJECT)_KEY$'
# ...if its value is made of words and short numbers.
nameValues: ['[~./]*(([A-Z]?[a-z]++|[A-Z]++|\d)\d{0,3}+([-_./:]++|$))+']

# The secret part of a value, whatever the variable is called. It starts at \K.
secretParts:
  - '://\K(?=[A-Za-z]*\d)[A-Za-z0-9]{16,}(?=@)'            # a key as a URL's user
  - '\b(?i:bearer|basic|token) +\K(?=\S*[\d=]|\S{20})[\w.~+/=-]+$' # an Authorization header
  - '(^|;) *(?i:password|pwd|accountkey|sharedaccesskey) *= *["''{]?\K[^;"''{}/][^;"''}]*' # a connection string
  - '[?& ](?i:password|(access_)?token|api_?key|secret)=\K[^&\s]+' # a query, or libpq's settings

# A value is ordinary, and is not masked, if it is one word that could be spoken...
spokenWords: ['(?!.*[^aeiouy]{5})(?!.*q[^ul])[A-Za-z][a-z]{1,13}']
# ...or if it is made only of these, whatever their case.
commonWords:
  [a, admin, api, app, change, changeme, db, default, demo, dev, development, dummy, empty, example,
   fake, guest, here, key, lm, local, me, my, mysql, needed, 'no', none, not, pass, password,
   placeholder, postgres, redis, required, root, secret, set, sk, studio, test, testing, token,
   unused, user, your]
