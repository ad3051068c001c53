# How the lines of a long output are told apart; see src/sandbox/output/line_kind.h.
# Each is a regular expression for one line. The first list with a match decides.

# A test that starts, passes or is skipped, whatever its name says.
passes:
  - '^\s*ok(\s|$)' # TAP, go
  - '^\s*not ok\b.*# *(?i:todo|skip)'
  - '^\s*# Subtest:'
  - '^\s*(--- )?(PASS|PASSED|SKIP|SKIPPED|XFAIL)\b' # go, jest, automake
  - '^=== (RUN|PAUSE|CONT|NAME) '
  - '^\s*(✓|✔|√|○|﹣|▶) ' # jest, mocha, node
  - '^\s*● Console$'
  - ' \.\.\. (ok$|ignored\b|skipped\b|expected failure$)' # unittest, cargo
  - ' (PASSED|SKIPPED|XFAIL|XPASS)( \(.*\))? *(\[ *\d+%\])?$' # pytest, Gradle
  - '^\[gw\d+\] \[ *\d+%\] (PASSED|SKIPPED|XFAIL) '
  - '^\[ +(RUN|OK|PASSED|SKIPPED) +\]' # GoogleTest
  - '\.\.\. +Passed +[\d.]+ sec$' # CTest

# The name of a test or target that fails.
failures:
  - '^\s*not ok\b'
  - '^Bail out!'
  - '^\s*(--- )?(FAIL|FAILED|XPASS)\b'
  - '^ERROR: \S+ \(\S+\)' # unittest
  - '^ERROR \S+\.py\b' # pytest
  - '^_+ [^_ ].* _+$'
  - ' (FAIL|FAILED|ERROR) *(\[ *\d+%\])?$'
  - '^\[gw\d+\] \[ *\d+%\] (FAILED|ERROR) '
  - '^---- .* stdout ----$' # cargo
  - '^\s*(✕|✖|✗|×|●) '
  - '^ +\d+\) \S' # mocha, RSpec
  - '^\[ +FAILED +\]'
  - '\*\*\*(Failed|Exception|Timeout)'
  - '<<< (FAILURE|ERROR)!' # Maven
  - '^g?make(\[\d+\])?: \*\*\* '

# What went wrong.
errors:
  - '^E  ' # pytest
  - '^Traceback \('
  - '^\s*(Caused by: |Uncaught )?[\w.$]*(Error|Exception)( \[\w+\])?(:|$)'
  - '^\s*(error|fatal|fatal error|panic)(\[\w+\])?:'
  - '^\s*\[?(ERROR|FATAL)\b'
  - ': (fatal )?error( \w+)?:' # compilers
  - '^\S+\.go:\d+:\d+: '
  - ': (undefined reference to|multiple definition of) '
  - "^thread '.*panicked at"
  - '^#\s+Failed test'
  - '^\S+:\d+:[EF]:' # Check
  - '^\S+:\d+: Failure$'
  - '[Aa]ssertion .*failed'
  - 'ERROR: \w+Sanitizer|Segmentation fault|: command not found$'
  - '^npm (ERR!|error) '
  - '^test result: FAILED'

# These count only in an output that has no line of the two lists above.
hints:
  - '\b(?i:fail|failed|failure|error|fatal)\b'
