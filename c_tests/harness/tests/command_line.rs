//! Runs the harness on temporary suites of shell tests.

use rustix::process::{Pid, Signal, kill_process};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};
use tempfile::TempDir;

/// Ignores SIGTERM, as does its child, whose process id it writes to the file `pid`.
const HANGING_SCRIPT: &str = "trap '' TERM; sleep 100 & echo $! >$TREE/new; mv $TREE/new $TREE/pid; wait";

fn start_harness(testlist: &str, script: &str, args: &[&str]) -> (TempDir, Child) {
    let root = tempfile::tempdir().unwrap();
    for (name, contents) in [("bin/mpicc", ""), ("suite/testlist", testlist), ("suite/script.sh", script)] {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_ferry-test-harness"));
    command.arg("--suites-directory").arg(root.path()).arg("--tree").arg(root.path()).args(args);
    let child = command.env_remove("TIMEOUT_FACTOR").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    (root, child)
}

fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(30), "timed out");
        thread::sleep(Duration::from_millis(10));
    }
}

fn wait_for_grandchild_exit(root: &TempDir) {
    let path = format!("/proc/{}/stat", fs::read_to_string(root.path().join("pid")).unwrap().trim());
    wait_until(|| !fs::read_to_string(&path).is_ok_and(|stat| !stat.contains(") Z ")));
}

#[test]
fn exit_status_reports_test_results() {
    let cases: [(&str, &[&str], i32); 15] = [
        ("# comment\n\nscript 3 A='b c' expect='3 mpich b c' reject=other -- 0", &[], 0),
        ("script 1 expect=standard", &["--abi", "standard", "su*/script"], 0),
        ("script 1 status=7 -- 7", &["suite/"], 0),
        ("script 1 status=nonzero -- 7", &["script"], 0),
        ("script 1 slow\nscript 1 -- 1", &["--slow"], 0),
        ("script 1\nscript 1 group=other -- 1\nscript 1 abi=standard -- 1", &[], 0),
        ("script 1 -- 7", &[], 1),
        ("script 1 status=6 -- 7", &[], 1),
        ("script 1 status=nonzero", &[], 1),
        ("script 1 expect=other", &[], 1),
        ("script 1,2 reject='2 mpich'", &[], 1),
        ("script 1", &["other"], 2),
        ("script", &[], 2),
        ("script 1 unknown=1", &[], 2),
        ("script 1 expect='unterminated", &[], 2),
    ];
    for (testlist, args, expected) in cases {
        let (_root, mut harness) = start_harness(testlist, "echo $RANKS $ABI $A >&2; exit ${1:-0}", args);
        assert_eq!(harness.wait().unwrap().code(), Some(expected), "{testlist} {args:?}");
    }
}

#[test]
fn timeout_kills_process_group() {
    let (root, mut harness) = start_harness("script 1 timeout=2 status=nonzero", HANGING_SCRIPT, &[]);
    assert_eq!(harness.wait().unwrap().code(), Some(1));
    wait_for_grandchild_exit(&root);
}

#[test]
fn sigint_kills_process_group() {
    let (root, mut harness) = start_harness("script 1,2", HANGING_SCRIPT, &[]);
    wait_until(|| root.path().join("pid").exists());
    kill_process(Pid::from_child(&harness), Signal::INT).unwrap();
    assert_eq!(harness.wait().unwrap().code(), Some(130));
    wait_for_grandchild_exit(&root);
}
