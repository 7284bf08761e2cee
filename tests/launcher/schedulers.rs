//! Allocations and agents under mock schedulers, which follow the documented variables, files and commands.

use super::*;

const PLACEMENT_SCRIPT: &str = "echo $PMI_RANK$ON $VIA $TMPDIR $FORWARDED";
const PBS: &[(&str, &str)] = &[("PBS_NODEFILE", "nodes"), ("PBS_JOBCOOKIE", "0123456789ABCDEF")];
const LSF: &[(&str, &str)] = &[("LSB_MCPU_HOSTS", " a 2  b 1 ")];
const GRID_ENGINE: &[(&str, &str)] = &[("PE_HOSTFILE", "queues")];
const FLUX: &[(&str, &str)] = &[("FLUX_URI", "local:///broker")];
const SLURM: &[(&str, &str)] =
    &[("SLURM_JOB_ID", "1"), ("SLURM_JOB_NODELIST", "a,b"), ("SLURM_TASKS_PER_NODE", "2,1"), ("CALLER_LOG", "log")];

/// Each allocation has two slots on host a and one on b.
fn create_job_directory() -> tempfile::TempDir {
    create_files(&[
        ("nodes", "\u{feff}a\r\n\r\n a \r\n# comment\r\nb"),
        ("queues", "a 2 all.q@a UNDEFINED\r\n\r\n# comment\r\n  b\t1 all.q@b 0,0:0,1 \r\n"),
        ("invalid", "a 2 all.q@a UNDEFINED\nb\n"),
    ])
}

fn build_batch_job(directory: &tempfile::TempDir, variables: &[(&str, &str)], flags: &str, script: &str) -> Command {
    let mut command = build_mock_job(flags, script);
    command.current_dir(directory).envs(variables.iter().copied()).env("FORWARDED", "yes").env("TMPDIR", "/head");
    command
}

#[test]
fn starts_agents_on_allocation_with_scheduler_command() {
    let directory = create_job_directory();
    let torque_path = format!("{MOCKS}/torque:/usr/bin:/bin");
    let torque = [PBS, &[("PATH", torque_path.as_str())]].concat();
    let lsf_file = [("LSB_DJOB_HOSTFILE", "nodes")];
    for (variables, program) in [
        (PBS, "pbs_tmrsh"),
        (&torque, "pbsdsh"),
        (LSF, "blaunch"),
        (&lsf_file, "blaunch"),
        (GRID_ENGINE, "qrsh"),
        (FLUX, "flux"),
    ] {
        let expected =
            [(0, "a"), (1, "a"), (2, "b")].map(|(rank, host)| format!("{rank}{host} {program} /scratch/{host} yes"));
        let result = run_job(&mut build_batch_job(&directory, variables, "", PLACEMENT_SCRIPT));
        assert_eq!(
            (result.get_sorted_lines(), result.stderr.as_str()),
            (expected.iter().map(String::as_str).collect(), "")
        );
    }
}

#[test]
fn flags_override_allocation_and_scheduler_command() {
    let directory = create_job_directory();
    for (variables, flags, expected) in [
        (PBS, "-launcher ssh", "0assh 1assh 2bssh"),
        (PBS, "-ppn 1", "0apbs_tmrsh 1bpbs_tmrsh"),
        (PBS, "-rmk user -n 2", "0 1"),
        (LSF, "-host b", "0bblaunch"),
        (&[("COBALT_NODEFILE", "nodes")], "-n 1", "0assh"),
        (&[("LOADL_HOSTFILE", "nodes")], "-n 1", "0assh"),
        (FLUX, "-host b,c", "0bflux 1cssh"),
        (&[("FLUX_URI", "stale")], "-n 2", "0 1"),
        (&[("FLUX_URI", "local:///broker"), ("FLUX_JOB_ID", "f1")], "-n 2", "0 1"),
        (&[("PBS_NODEFILE", "missing")], "-n 2", "0 1"),
    ] {
        let result = run_job(&mut build_batch_job(&directory, variables, flags, "echo $PMI_RANK$ON$VIA"));
        assert_eq!(result.get_sorted_lines().join(" "), expected, "{flags}");
    }
}

#[test]
fn invalid_allocation_error_names_variable() {
    let directory = create_job_directory();
    run_job(&mut build_batch_job(&directory, &[("PE_HOSTFILE", "invalid")], "", "true"))
        .assert_failed(1, &["invalid (PE_HOSTFILE): line 2: the number of slots"]);
    run_job(&mut build_batch_job(&directory, &[("LSB_MCPU_HOSTS", "a 2 b")], "", "true"))
        .assert_failed(1, &["LSB_MCPU_HOSTS is \"a 2 b\""]);
    run_job(&mut build_batch_job(&directory, &[], "-launcher pbs -host a", "true"))
        .assert_failed(1, &["cannot reach host a: PBS_JOBCOOKIE is not set"]);
}

#[test]
fn falls_back_to_ssh_unless_method_is_explicit() {
    let directory = create_job_directory();
    let result = run_job(&mut build_batch_job(&directory, GRID_ENGINE, "-host a,loose", "echo $ON $VIA"));
    assert_eq!(result.get_sorted_lines(), ["a qrsh", "loose ssh"]);
    assert!(result.stderr.contains("cannot reach host loose") && result.stderr.ends_with("retrying with ssh\n"));
    run_job(&mut build_batch_job(&directory, GRID_ENGINE, "-launcher sge -host loose", "true"))
        .assert_failed(1, &["cannot reach host loose"]);
}

#[test]
fn one_srun_starts_all_hosts_without_task_options() {
    let task_options = [("SLURM_NTASKS_PER_GPU", "2"), ("SLURM_CPUS_PER_TASK", "3")];
    let new_version = [("PRTE_MCA_plm_slurm_args", "--external-launcher")];
    for (variables, first_option, command_count) in
        [(&[][..], "--overlap", 1), (&new_version, "--external-launcher", 1), (&[("FIREWALL", "1")], "--overlap", 3)]
    {
        let (directory, variables) = (create_job_directory(), [SLURM, &task_options, variables].concat());
        let script = "echo $PMI_RANK$ON$SLURM_NTASKS_PER_GPU$SLURM_CPUS_PER_TASK$FERRY_INTERNAL_AGENT_KEY";
        let result = run_job(&mut build_batch_job(&directory, &variables, "", script));
        assert_eq!(result.get_sorted_lines(), ["0a23", "1a23", "2b23"]);
        let log = read_file(&directory, "log");
        assert!(log.starts_with(first_option) && log.contains("--nodes=2 --ntasks=2"), "{log}");
        assert_eq!(log.lines().count(), command_count, "{log}");
    }
}

#[test]
fn agents_request_gpus_of_all_tasks_of_their_host() {
    let (directory, variables) = (create_job_directory(), [SLURM, &[("SLURM_GPUS_PER_TASK", "a100:2")]].concat());
    assert_eq!(
        run_job(&mut build_batch_job(&directory, &variables, "", "echo $ON")).get_sorted_lines(),
        ["a", "a", "b"]
    );
    let log = read_file(&directory, "log");
    for (host, gpus) in [("--nodelist a", "--gpus=a100:4"), ("--nodelist b", "--gpus=a100:2")] {
        assert!(log.lines().any(|line| line.ends_with(host) && line.contains(gpus)), "{log}");
    }
}

#[test]
fn connected_agents_deliver_all_output_and_report_loss() {
    let directory = create_job_directory();
    for variables in [PBS, SLURM] {
        let result = run_job(&mut build_batch_job(&directory, variables, "", "head -c 300000 /dev/zero"));
        assert_eq!((result.status, result.stdout.len()), (Some(0), 900_000));

        let script = "echo $$ $PPID; exec sleep 100";
        for kills_agent in [true, false] {
            let mut job = RunningJob::start(&mut build_batch_job(&directory, variables, "", script));
            let pids = job.read_pids(3);
            kill_process(if kills_agent { pids[1] } else { Pid::from_child(&job.child) }, Signal::KILL).unwrap();
            assert_eq!(job.finish().stderr.contains("lost host"), kills_agent);
            wait_for_state(&pids, 'Z');
        }
    }
}

#[test]
fn agent_with_another_key_is_rejected() {
    let directory = create_job_directory();
    let mut command = build_mpiexec("-launcher pbs -host a -launcher-exec sh -bootstrap-exec-args");
    command.args([r#"-c 'FERRY_INTERNAL_AGENT_KEY=other exec "$@"'"#, "true"]).env("FERRY_INTERFACES", "127.0.0.1");
    let result = run_job(command.current_dir(&directory).envs(PBS.iter().copied()));
    assert_eq!(result.status, Some(1));
    assert!(result.stderr.contains("the agent on a cannot connect") && result.stderr.contains("cannot reach host a"));
}
