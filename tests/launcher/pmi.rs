//! Tests the PMI server with the library's client and with a shell script as the client.

use super::*;
use ferry::bootstrap::job::{self, Command as SpawnCommand, Job};
use std::os::unix::ffi::OsStringExt;

const REQUEST_FUNCTION: &str = r#"request() { echo "cmd=$*" >&$PMI_FD; read -r reply <&$PMI_FD; }"#;
const INIT: &str = "request init pmi_version=1 pmi_subversion=1";

/// Runs `body` in each rank. The test executes its own binary under `launcher`, with `IS_RANK` set.
fn run_as_ranks(mut launcher: Command, test: &str, body: fn(&Job)) -> JobResult {
    if std::env::var_os("IS_RANK").is_some() {
        let _guard = ferry::runtime::lock::guard();
        let job = job::join().unwrap();
        body(job);
        job.finalize().unwrap();
        std::process::exit(0);
    }
    launcher.arg(std::env::current_exe().unwrap()).args(get_rank_arguments(test)).env("IS_RANK", "1");
    run_job(launcher.stdout(Stdio::piped()).stderr(Stdio::piped()))
}

fn get_rank_arguments(test: &str) -> [String; 3] {
    ["--nocapture".into(), "--exact".into(), format!("pmi::{test}")]
}

#[test]
fn exchanges_values_of_any_size_between_hosts() {
    let launcher = build_mpiexec("-launcher fork -host a:2,b -n 5");
    let result = run_as_ranks(launcher, "exchanges_values_of_any_size_between_hosts", |job| {
        let create_value = |rank, length: u32| (0..length).map(|index| (index * 7 + rank) as u8).collect::<Vec<_>>();
        for length in [0, 1, 100_000] {
            job.put(&format!("v{length}"), &create_value(job.rank, length)).unwrap();
            job.fence().unwrap();
            assert!(
                (0..job.size).all(|rank| job.get(rank, &format!("v{length}")).unwrap() == create_value(rank, length))
            );
            job.finalize().and_then(|()| job.resume()).unwrap();
        }
        assert!(job.get((job.rank + 1) % job.size, "absent").is_err());
        assert_eq!((0..job.size).map(|rank| job.get_host_index(rank)).collect::<Vec<_>>(), [0, 0, 1, 0, 0]);
        assert_eq!(job.get_local_rank_count(), if job.rank == 2 { 1 } else { 4 });
    });
    assert_eq!((result.status, result.stderr.as_str()), (Some(0), ""));
}

fn spawn_and_publish(job: &Job, test: &str) {
    const NON_UTF8_VALUE: &[u8] = b"two\nlines = \xff";
    job.fence().unwrap();
    if job.is_spawned {
        assert_eq!((job.size, job.appnum), (3, job.rank / 2));
        assert_eq!(job.get_parent_value("port").unwrap(), NON_UTF8_VALUE);
        assert_eq!(job.lookup_name("a service").unwrap(), "a port");
        assert_eq!(std::env::current_dir().unwrap(), std::path::Path::new(["/usr", "/"][job.appnum as usize]));
        return eprintln!("child");
    }
    assert!(job.lookup_name("a service").is_err() && job.unpublish_name("a service").is_err());
    job.publish_name("a service", "old").and_then(|()| job.unpublish_name("a service")).unwrap();
    job.publish_name("a service", "a port").unwrap();
    assert!(job.publish_name("a service", "again").is_err());

    let create_command = |count, directory: &str| SpawnCommand {
        program: std::env::current_exe().unwrap().into_os_string().into_vec(),
        args: get_rank_arguments(test).map(String::into_bytes).into(),
        count,
        info: vec![("wdir".into(), directory.into())],
    };
    let missing = SpawnCommand { program: NON_UTF8_VALUE.into(), ..create_command(1, "/") };
    let message = job.spawn(vec![create_command(1, "/"), missing], &[]).unwrap_err().to_string();
    assert!(message.contains("cannot run two\nlines"), "{message}");
    job.spawn(vec![create_command(2, "/usr"), create_command(1, "/")], &[("port", NON_UTF8_VALUE)]).unwrap();
}

#[test]
fn rank_spawns_and_publishes() {
    const TEST: &str = "rank_spawns_and_publishes";
    let result = run_as_ranks(build_mpiexec("-n 1"), TEST, |job| spawn_and_publish(job, TEST));
    assert_eq!((result.status, result.stderr.as_str()), (Some(0), "child\nchild\nchild\n"));
}

#[test]
fn singleton_spawns_and_publishes() {
    const TEST: &str = "singleton_spawns_and_publishes";
    let mut no_launcher = Command::new("/usr/bin/env");
    no_launcher.env("PATH", std::path::Path::new(MPIEXEC).parent().unwrap());
    let result = run_as_ranks(no_launcher, TEST, |job| spawn_and_publish(job, TEST));
    assert_eq!((result.status, result.stderr.as_str()), (Some(0), "child\nchild\nchild\n"));
}

#[test]
fn serves_standard_pmi_client() {
    let script = format!(
        "{REQUEST_FUNCTION}; {INIT}; request get_my_kvsname; name=${{reply##*=}}
         request put kvsname=$name key=k$PMI_RANK value=v$PMI_RANK; request barrier_in
         request get kvsname=$name key=k$((1 - PMI_RANK)); echo $reply
         request get kvsname=$name key=PMI_process_mapping; echo $reply; request finalize"
    );
    let values = ["(vector,(0,1,2))", "(vector,(0,1,2))", "v0", "v1"];
    assert_eq!(
        run_job(&mut build_bash_job("-n 2", &script)).get_sorted_lines(),
        values.map(|value| format!("cmd=get_result rc=0 value={value}"))
    );
}

#[test]
fn invalid_command_ends_job() {
    let script = format!("{REQUEST_FUNCTION}; {INIT}; request put key=k");
    run_job(&mut build_bash_job("", &script)).assert_failed(1, &["rank 0 on ", "bad PMI command"]);
    run_job(&mut build_bash_job("", "cat /dev/zero >&$PMI_FD")).assert_failed(1, &["PMI command of over"]);
}

#[test]
fn detects_exit_before_init_on_another_host() {
    let script = format!("[ $PMI_RANK = 1 ] && exit 0; {REQUEST_FUNCTION}; {INIT}; request barrier_in");
    run_job(&mut build_bash_job("-launcher fork -host a,b", &script))
        .assert_failed(1, &["rank 1 on b", "before MPI_Init"]);
}

#[test]
fn spawned_exit_before_init_ends_job() {
    let spawn = r"printf 'mcmd=spawn\nnprocs=1\nexecname=true\ntotspawns=1\nspawnssofar=1\nendcmd\n' >&$PMI_FD";
    let script = format!("{REQUEST_FUNCTION}; {INIT}; {spawn}; exec sleep 100");
    run_job(&mut build_bash_job("", &script)).assert_failed(1, &["rank 0 of spawned job 1", "before MPI_Init"]);
}
