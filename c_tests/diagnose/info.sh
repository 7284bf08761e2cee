#!/bin/sh
# ferry-info shows the effective settings and the transports, and docs/settings.md has its table.
set -eu
info=$TREE/bin/ferry-info
FERRY_TRANSPORTS=shm FERRY_PROFIL=1 "$info" >output 2>&1
grep 'FERRY_TRANSPORTS=shm (default' output
grep 'shm  *works' output
grep 'tcp  *is not available: FERRY_TRANSPORTS' output
grep 'did you mean FERRY_PROFILE' output
FERRY_DEADLOCK=maybe "$info" 2>&1 | grep 'must be one of end, wait, off'

"$info" --markdown >table
grep '^|' "$SOURCE/../../docs/settings.md" | diff - table || {
    echo 'replace the table in docs/settings.md with the output of ferry-info --markdown'
    exit 1
}
