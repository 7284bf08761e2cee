//! Jobs whose agents are started through relays.

use super::*;
use std::io::Write;

/// Three levels of relays and agents.
const TREE: &str = "-tree-width 2 -hosts-group n[1-8]";

#[test]
fn no_process_starts_more_than_tree_width() {
    let directory = create_files(&[]);
    let mut command = build_mock_job("-tree-width 3 -hosts-group n[01-20]", "echo $ON $PMI_RANK $CALLER_LOG");
    let result = run_job(command.current_dir(&directory).env("CALLER_LOG", "log"));
    assert_eq!(result.get_sorted_lines(), Vec::from_iter((0..20).map(|rank| format!("n{:02} {rank} log", rank + 1))));
    let log = read_file(&directory, "log");
    assert_eq!(log.lines().count(), 20);
    assert!(log.lines().all(|caller| log.lines().filter(|other| *other == caller).count() <= 3), "{log}");
}

#[test]
fn fence_and_input_cross_relays_for_each_link_type() {
    let script = r#"send() { echo "cmd=$1" >&$PMI_FD; read -u $PMI_FD reply; }
                    send "put kvsname=k key=k$PMI_RANK value=$(cat)$ON"; send barrier_in
                    send "get kvsname=k key=k$((7 - PMI_RANK))"; echo $PMI_RANK${reply##*=}"#;
    for (method, direct_modex_ranks) in [("ssh", "8"), ("pbs", "8"), ("ssh", "7")] {
        let mut command = build_mock_job(&format!("{TREE} -launcher {method} -s 2,7"), script);
        command.env("FERRY_DIRECT_MODEX_RANKS", direct_modex_ranks);
        let mut child = command.env("PBS_JOBCOOKIE", "1").stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(b"+").unwrap();
        let result = JobResult::wait(child);
        assert_eq!(result.get_sorted_lines(), ["0+n8", "1n7", "2n6", "3n5", "4n4", "5+n3", "6n2", "7n1"]);
        assert_eq!(result.stderr, "");
    }
}

#[test]
fn controller_retries_hosts_that_relay_cannot_reach() {
    let result = run_job(&mut build_mock_job("-tree-width 2 -host a,private,b", "echo $ON"));
    assert_eq!(result.get_sorted_lines(), ["a", "b", "private"]);
    assert!(result.stderr.ends_with("retrying without the launch tree\n"), "{result:?}");

    let result = run_job(&mut build_bash_job("-tree-width 2 -host down,a,b", "sleep 100"));
    assert_eq!(result.status, Some(1));
    assert!(result.stderr.lines().last().unwrap().starts_with("mpiexec: cannot reach host down"), "{result:?}");
}

#[test]
fn killed_agent_relay_or_controller_leaves_no_process() {
    // Rank 0's agent is the child of a relay, and rank 7's is a leaf.
    for (rank, index) in [(0, 3), (0, 4), (7, 3), (0, 0)] {
        let script = "setsid sleep 100 & echo $((PMI_RANK + 1)) $$ $! $PPID $(cut -d' ' -f4 /proc/$PPID/stat); wait";
        let mut job = RunningJob::start(&mut build_mock_job(TREE, script));
        let mut lines = job.read_lines(8);
        lines.sort();
        let pids = Vec::from_iter(lines.iter().map(|line| parse_pids(line)));
        kill_process(if index == 0 { Pid::from_child(&job.child) } else { pids[rank][index] }, Signal::KILL).unwrap();
        let result = job.finish();
        assert!(index == 0 || result.stderr.contains(&format!("lost host n{}", rank + 1)), "{result:?}");
        pids.iter().for_each(|pids| wait_for_state(&pids[1..], 'Z'));
    }
}

#[test]
fn suspended_job_outlasts_host_timeout() {
    let mut command = build_mock_job("-tree-width 2 -host a,b,c", "echo $$; exec sleep 100");
    let mut job = RunningJob::start(command.env("FERRY_HOST_TIMEOUT", "3"));
    let pids = job.read_pids(3);
    job.send_signal(Signal::TSTP);
    wait_for_state(&pids, 'T');
    std::thread::sleep(Duration::from_secs(4));
    job.send_signal(Signal::CONT);
    wait_for_state(&pids, 'S');
    job.send_signal(Signal::TERM);
    let result = job.finish();
    assert_eq!((result.status, result.stderr.as_str()), (Some(143), ""));
}
