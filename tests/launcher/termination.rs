//! Exit status and process cleanup for each kind of job termination.

use super::*;

/// Prints the pids of the rank, of a child in a new session, and of the agent, and then waits.
const PROCESS_TREE_SCRIPT: &str = "setsid sleep 100 & echo $$ $! $PPID; wait";

#[test]
fn crash_ends_job_with_status_and_output() {
    for _ in 0..20 {
        let result =
            run_job(&mut build_bash_job("-n 4", "[ $PMI_RANK = 2 ] || exec sleep 100; printf last; kill -TERM $$"));
        result.assert_failed(143, &["rank 2 on ", "killed by SIGTERM"]);
        assert_eq!(result.stdout, "last");
    }
    run_job(&mut build_bash_job("", "kill -40 $$")).assert_failed(168, &["signal 40"]);
}

#[test]
fn non_mpi_failure_does_not_kill_other_ranks() {
    let result = run_job(&mut build_bash_job("-n 2", "[ $PMI_RANK = 0 ] && exit 7; sleep 0.1; echo done"));
    assert_eq!((result.status, result.stdout.as_str()), (Some(7), "done\n"));
}

#[test]
fn killed_launcher_leaves_no_process() {
    let mut job = RunningJob::start(&mut build_bash_job("-n 3", PROCESS_TREE_SCRIPT));
    let pids = job.read_pids(3);
    job.send_signal(Signal::KILL);
    assert_eq!(job.finish().status, None);
    wait_for_state(&pids, 'Z');
}

#[test]
fn killed_agent_leaves_no_process() {
    let mut job = RunningJob::start(&mut build_bash_job("-n 3", PROCESS_TREE_SCRIPT));
    let pids = job.read_pids(3);
    kill_process(pids[2], Signal::KILL).unwrap();
    job.finish().assert_failed(1, &["lost host"]);
    assert!(pids.iter().all(|&pid| get_process_state(pid) == 'Z'));
}

#[test]
fn killed_agent_or_agent_parent_ends_job_on_all_hosts() {
    // The parent of a local agent is mpiexec, and that of a remote one is its supervisor.
    for (flags, target_index) in [(LAUNCH_METHODS[0], 2), (LAUNCH_METHODS[1], 2), (LAUNCH_METHODS[1], 3)] {
        let script = "setsid sleep 100 & echo $$ $! $PPID $(cut -d' ' -f4 /proc/$PPID/stat); wait";
        let mut job = RunningJob::start(&mut build_bash_job(flags, script));
        let pids = job.read_pids(2);
        kill_process(pids[target_index], Signal::KILL).unwrap();
        job.wait_for_exit();
        job.finish().assert_failed(1, &["lost host"]);
        wait_for_state(&pids, 'Z');
    }
}

#[test]
fn agent_killed_during_startup_ends_job() {
    for flags in LAUNCH_METHODS {
        let mut job =
            RunningJob::start(&mut build_bash_job(&format!("{flags} -ppn 8"), "kill -9 $PPID 2>&-; exec sleep 100"));
        assert_eq!(job.wait_for_exit(), Some(1));
        assert!(job.finish().stderr.contains(" host "));
    }
}

#[test]
fn killed_agent_ends_interrupted_job_with_stopped_agent() {
    let mut command =
        build_bash_job(LAUNCH_METHODS[0], "trap 'echo TERM' TERM; echo $PPID; while :; do sleep 1; done 2>&-");
    let mut job = RunningJob::start(command.env("FERRY_KILL_DELAY", "100"));
    let agents = job.read_pids(2);
    job.send_signal(Signal::TERM);
    job.read_lines(2);
    kill_process(agents[0], Signal::STOP).unwrap();
    kill_process(agents[1], Signal::KILL).unwrap();
    job.wait_for_exit();
    job.finish().assert_failed(1, &["lost host"]);
    wait_for_state(&agents, 'Z');
}

#[test]
fn killed_agent_is_reported_while_stdout_is_blocked() {
    let script = "head -c 500000 /dev/zero; [ $PMI_RANK = 0 ] && kill -9 $PPID; exec sleep 100";
    let mut job = RunningJob::start(&mut build_bash_job(LAUNCH_METHODS[0], script));
    job.wait_for_exit();
    job.finish().assert_failed(1, &["lost host a"]);
}

#[test]
fn children_survive_successful_job() {
    let script = "exec &>/dev/null 3>$0.$PMI_RANK; setsid sleep 100 & echo $! >&3; nohup sleep 100 & echo $! >&3
                  (sleep 100 & echo $! >&3)";
    for flags in LAUNCH_METHODS {
        let directory = tempfile::tempdir().unwrap();
        assert!(
            run_job(build_bash_job(flags, script).arg("pids").current_dir(&directory)).get_sorted_lines().is_empty()
        );
        let texts = ["pids.0", "pids.1"].map(|name| std::fs::read_to_string(directory.path().join(name)).unwrap());
        let pids = parse_pids(&texts.concat());
        assert_eq!(pids.len(), 6);
        wait_for_state(&pids, 'S');
        pids.into_iter().for_each(|pid| kill_process(pid, Signal::KILL).unwrap());
    }
}

#[test]
fn child_writes_output_after_mpiexec_exits() {
    for flags in LAUNCH_METHODS {
        let script = "(trap 'echo late; exit' USR1; echo $BASHPID; for _ in {1..600}; do sleep 0.1; done) &";
        let mut job = RunningJob::start(&mut build_bash_job(flags, script));
        let children = job.read_pids(2);
        assert_eq!(job.wait_for_exit(), Some(0));
        children.into_iter().for_each(|pid| kill_process(pid, Signal::USR1).unwrap());
        let result = job.finish();
        assert_eq!((result.get_sorted_lines(), result.stderr.as_str()), (vec!["late", "late"], ""));
    }
}

#[test]
fn children_are_killed_after_crash_or_interrupt() {
    for signal in [Signal::KILL, Signal::INT] {
        let mut job = RunningJob::start(&mut build_bash_job("", PROCESS_TREE_SCRIPT));
        let pids = job.read_pids(1);
        kill_process(if signal == Signal::INT { Pid::from_child(&job.child) } else { pids[0] }, signal).unwrap();
        assert_eq!(job.finish().status, Some(128 + signal.as_raw()));
        assert!(pids.iter().all(|&pid| get_process_state(pid) == 'Z'));
    }
}

#[test]
fn stopped_rank_handles_interrupt() {
    let mut job =
        RunningJob::start(&mut build_bash_job("", "trap 'echo saved; exit 0' TERM; echo $$; kill -STOP $$; exit 1"));
    wait_for_state(&job.read_pids(1), 'T');
    job.send_signal(Signal::TERM);
    assert_eq!(job.finish().get_sorted_lines(), ["saved"]);
}

#[test]
fn forwards_signals_to_ranks() {
    let script =
        "trap 'echo USR1' USR1; trap 'echo INT; exit 0' INT; echo ready; while :; do read -t 0.05 -u $PMI_FD; done";
    let mut job = RunningJob::start(&mut build_bash_job("-n 2", script));
    job.read_lines(2);
    job.send_signal(Signal::USR1);
    assert_eq!(job.read_lines(2), ["USR1", "USR1"]);
    job.send_signal(Signal::INT);
    assert_eq!(job.finish().get_sorted_lines(), ["INT", "INT"]);
}

#[test]
fn interrupt_sets_status_and_escalates_to_kill() {
    let mut job = RunningJob::start(&mut build_bash_job("-n 2", "echo ready; exec sleep 100"));
    job.read_lines(2);
    job.send_signal(Signal::INT);
    let result = job.finish();
    assert_eq!((result.status, result.stderr.as_str()), (Some(130), ""));

    let mut job =
        RunningJob::start(build_bash_job("-n 2", "trap '' TERM; echo ready; sleep 100").env("FERRY_KILL_DELAY", "0"));
    job.read_lines(2);
    job.send_signal(Signal::TERM);
    job.finish().assert_failed(143, &["FERRY_KILL_DELAY"]);
}

#[test]
fn suspending_the_launcher_suspends_the_ranks() {
    let mut job = RunningJob::start(&mut build_bash_job("-n 2", "echo $$; exec sleep 100"));
    let mut pids = job.read_pids(2);
    pids.push(Pid::from_child(&job.child));
    job.send_signal(Signal::TSTP);
    wait_for_state(&pids, 'T');
    job.send_signal(Signal::CONT);
    wait_for_state(&pids, 'S');
    job.send_signal(Signal::TERM);
    assert_eq!(job.finish().status, Some(143));
}

#[test]
fn timeout_ends_job() {
    let result = run_job(build_mpiexec("-n 2 sleep 100").env("MPIEXEC_TIMEOUT", "0.1"));
    assert_eq!(result.status, Some(110));
    assert!(result.stderr.starts_with("mpiexec: the time limit of 100ms has expired\nmpiexec: status:"), "{result:?}");
    run_job(build_mpiexec("true").env("MPIEXEC_TIMEOUT", "soon")).assert_failed(2, &["MPIEXEC_TIMEOUT is \"soon\""]);
}
