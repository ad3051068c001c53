summary: Find and fix the bug in mean.sh
risk: low
tasks:
  - id: reproduce
    title: Reproduce the bug
    run: "! PACE=0.25 sh test.sh && echo So the bug is real."
  - id: trace
    title: Trace a run
    run: >-
      sh -n mean.sh && sh -x mean.sh 10 20 30 2>&1 |
      while read -r step; do echo "$step"; sleep 0.2; done
  - id: fix
    title: Divide by the real count
    dependsOn: [reproduce, trace]
    readOnly: false
    writeScopes: [mean.sh]
    run: sed -i 's/(\$# + 1)/$#/' mean.sh
    verify: [PACE=0.1 sh test.sh]
  - id: guard
    title: Refuse an empty list
    dependsOn: [fix]
    readOnly: false
    writeScopes: [mean.sh]
    run: |-
      sed -i '/^sum=0/i [ $# -gt 0 ] || { echo "usage: mean.sh NUMBER..." >&2; exit 2; }' mean.sh
    verify: [sh mean.sh 2>&1 | grep usage]
  - id: confirm
    title: Test both changes
    dependsOn: [guard]
    run: PACE=0.1 sh test.sh
