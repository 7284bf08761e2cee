#!/bin/sh
# The trace is JSON in which each message's flow starts in its send and find_flow_ends in its receive.
set -eu
"$MPICC" -I"$SOURCE/.." "$SOURCE/send_pattern.c" -o send_pattern
"$MPIEXEC" --trace 'a "trace".json' -n "$RANKS" ./send_pattern
python3 - 'a "trace".json' <<'END'
import json, sys

events = json.load(open(sys.argv[1]))
calls = [event for event in events if event["name"].startswith("MPI_")]

def find_flow_ends(flow):
    return {
        end["bind_id"]: (call["pid"] - 1, call["name"])
        for end in events if end.get(flow)
        for call in calls if call["tid"] == end["tid"] and call["ts"] <= end["ts"] <= call["ts"] + call["dur"]
    }

sends, receives = find_flow_ends("flow_out"), find_flow_ends("flow_in")
exchange = "MPI_Sendrecv_replace"
expected = 10 * [(0, "MPI_Send", 1, "MPI_Recv")] + [(0, exchange, 2, exchange), (2, exchange, 0, exchange)]
assert sorted(sends[flow] + receives[flow] for flow in sends | receives) == expected, (sends, receives)
starts = {event["bind_id"]: event["ts"] for event in events if event.get("flow_out")}
assert all(starts[event["bind_id"]] <= event["ts"] for event in events if event.get("flow_in")), "a flow ends before it starts"
END
"$MPIEXEC" --trace missing/trace.json -n "$RANKS" ./send_pattern 2>&1 | grep 'cannot write the trace to .*missing/trace.json'
