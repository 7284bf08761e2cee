#!/bin/sh
# Ten times the objects take at most twelve times the instructions. One rank is used, so that no call blocks.
set -eu
"$MPICC" -O2 -I"$SOURCE/.." "$SOURCE/scale.c" -o scale

count_instructions() {
    FERRY_UNEXPECTED_BUDGET=4K valgrind -q --tool=callgrind --toggle-collect=run_test --callgrind-out-file=counts \
        ./scale "$@" >/dev/null
    sed -n 's/^totals: //p' counts
}

for case in requests:3000 throttled_sends:3000 cancelled_sends:3000 cancelled_receives:3000 communicators:1000 types:3000 \
    windows:300 regions:3000 attributes:3000 info_keys:3000 freed_communicators:1000; do
    kind=${case%:*} count=${case#*:}
    base_total=$(count_instructions "$kind" "$count")
    tenfold_total=$(count_instructions "$kind" "${count}0")
    echo "$kind: $((base_total / count)) instructions each for $count, $((tenfold_total / count / 10)) for ${count}0"
    # Search trees add a logarithmic factor.
    case $kind in regions | attributes | info_keys | freed_communicators) max_factor=16 ;; *) max_factor=12 ;; esac
    [ "$base_total" -gt 0 ] && [ "$tenfold_total" -le $((max_factor * base_total)) ] || exit 1
done
