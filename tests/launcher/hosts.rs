//! Multi-host jobs, with a mock ssh that runs its command locally.

use super::*;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// Like ssh, the mock clears the environment and runs the agent as a separate process. `$0` is the host name.
pub const SSH: &str = r#"sh -c 'case $0 in down) exit 255;; unresponsive) exec sleep 100;; banner) printf Welcome;; esac
                            env -i ON=$0 PATH=/usr/bin:/bin sh -c "$1"; exit'"#;

#[test]
fn placement_follows_host_file() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("hosts"), "\u{feff}a:2\r\n\r\n  b slots=1 # small\r\n").unwrap();
    let get_placement = |flags| {
        run_job(build_bash_job(flags, "echo $PMI_RANK$ON$MPI_LOCALRANKID").current_dir(&directory))
            .get_sorted_lines()
            .join(" ")
    };
    assert_eq!(get_placement("-f hosts"), "0a0 1a1 2b0");
    assert_eq!(get_placement("--hostfile hosts --map-by node -n 4"), "0a0 1b0 2a1 3a2");
    assert_eq!(get_placement("-host a,localhost -ppn 2"), "0a0 1a1 20 31");

    std::fs::write(directory.path().join("hosts"), "a\nb slots=x\n").unwrap();
    run_job(build_mpiexec("-f hosts true").current_dir(&directory)).assert_failed(2, &["hosts: line 2: "]);
}

#[test]
fn arguments_and_variables_arrive_byte_for_byte() {
    let special_bytes = OsStr::from_bytes(b"a 'b' \"$c\" `d`;\\\n\xff*");
    let output = build_bash_job("-host a", r#"printf '%s|%s|%s' "$0" "$1" "$SPECIAL""#)
        .arg(special_bytes)
        .arg("")
        .env("SPECIAL", special_bytes)
        .output()
        .unwrap();
    assert_eq!(output.stdout, [special_bytes.as_bytes(), b"||", special_bytes.as_bytes()].concat());
}

#[test]
fn forwards_login_script_output() {
    let result = run_job(&mut build_bash_job("-host banner", "echo ran"));
    assert_eq!((result.get_sorted_lines(), result.stderr.as_str()), (vec!["ran"], "mpiexec: banner: Welcome\n"));
}

#[test]
fn reports_unreachable_host() {
    run_job(&mut build_bash_job("-host a,down,unresponsive", "sleep 100"))
        .assert_failed(1, &["cannot reach host down"]);
    run_job(build_bash_job("-host unresponsive", "true").env("FERRY_HOST_TIMEOUT", "1"))
        .assert_failed(1, &["host unresponsive", "no heartbeat"]);
}

#[test]
fn heartbeat_timeout_ignores_stopped_rank() {
    let mut job =
        RunningJob::start(build_bash_job("-host a", "echo $$ $PPID; kill -STOP $$").env("FERRY_HOST_TIMEOUT", "2"));
    let [rank, agent] = job.read_pids(1)[..] else { panic!("expected two pids") };
    std::thread::sleep(Duration::from_secs(3));
    assert_eq!((job.child.try_wait().unwrap(), get_process_state(rank)), (None, 'T'));
    kill_process(agent, Signal::STOP).unwrap();
    let status = job.child.wait().unwrap();
    kill_process(agent, Signal::CONT).unwrap();
    job.finish().assert_failed(1, &["lost host a", "no heartbeat for 2s"]);
    assert!(!status.success());
    wait_for_state(&[rank, agent], 'Z');
}

#[test]
fn agent_kills_ranks_on_heartbeat_timeout() {
    let mut job =
        RunningJob::start(build_bash_job("-host a", "echo $$; exec sleep 100").env("FERRY_HOST_TIMEOUT", "2"));
    let rank = job.read_pids(1);
    job.send_signal(Signal::STOP);
    wait_for_state(&rank, 'Z');
    job.send_signal(Signal::CONT);
    job.finish().assert_failed(1, &["lost host a"]);
}

#[test]
fn enables_remote_ports_only_with_multiple_hosts() {
    let get_setting = |flags: &str| {
        run_job(build_bash_job(flags, "echo =$FERRY_REMOTE_PORTS").env_remove("FERRY_REMOTE_PORTS")).stdout
    };
    assert_eq!([get_setting("-n 1"), get_setting("-n 1 -host localhost,b")], ["=\n", "=1\n"]);
}
