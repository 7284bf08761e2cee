//! Standard input and output.

use super::*;
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;

#[test]
fn preserves_line_boundaries_and_order() {
    let script = r#"awk -v r=$PMI_RANK 'BEGIN { for (i = 0; i < 3000; i++) printf "%d %d %0200d\n", r, i, 0 }'"#;
    let result = run_job(&mut build_bash_job("-n 4", script));
    let mut next = [0; 4];
    for line in result.stdout.lines() {
        let rank: usize = line[..1].parse().unwrap();
        assert_eq!(line, format!("{rank} {} {:0200}", next[rank], 0));
        next[rank] += 1;
    }
    assert_eq!(next, [3000; 4]);
}

#[test]
fn tags_output_in_mpich_and_open_mpi_format() {
    let script = "printf 'a\\nb'; echo c >&2";
    assert_eq!(
        run_job(&mut build_bash_job("-l -n 2", script)).get_sorted_lines(),
        ["[0] a", "[0] b", "[1] a", "[1] b"]
    );
    assert_eq!(run_job(&mut build_bash_job("--tag-output", script)).stderr, "[1,0]<stderr>: c\n");
}

#[test]
fn megabytes_of_input_reach_only_rank_zero() {
    let mut bytes = vec![0; 3 << 20];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    let mut child = build_mpiexec("-n 3 cat").stdin(Stdio::piped()).spawn().unwrap();
    let (mut input, sent) = (child.stdin.take().unwrap(), &bytes);
    let output = std::thread::scope(|scope| {
        scope.spawn(move || input.write_all(sent).unwrap());
        child.wait_with_output().unwrap()
    });
    assert!(output.status.success() && output.stdout == bytes);
}

#[test]
fn flushes_prompt_before_input() {
    let mut job =
        RunningJob::start(build_bash_job("", "printf 'name? '; read name; echo hi $name").stdin(Stdio::piped()));
    let mut prompt = [0; 6];
    job.stdout.read_exact(&mut prompt).unwrap();
    assert_eq!(&prompt, b"name? ");
    // The input stays open, and must not keep the job alive.
    let mut input = job.child.stdin.take().unwrap();
    input.write_all(b"you\n").unwrap();
    assert_eq!(job.finish().get_sorted_lines(), ["hi you"]);
}

#[test]
fn closed_stdout_ends_job_without_message() {
    let mut job = RunningJob::start(&mut build_mpiexec("-n 3 yes"));
    job.read_lines(10);
    drop(job.stdout);
    let result = JobResult::wait(job.child);
    assert_eq!((result.status, result.stderr.as_str()), (Some(141), ""));
}

#[test]
fn timeout_applies_while_stdout_is_blocked() {
    let mut child = build_mpiexec("--timeout 0.2 -n 2 yes").spawn().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(110));
}

#[test]
fn write_error_fails_job() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    run_job(build_mpiexec("echo result").stdout(full)).assert_failed(1, &["cannot write the job's output"]);
}

#[test]
fn waits_for_output_filter_of_rank() {
    assert_eq!(run_job(&mut build_bash_job("", "exec > >(sleep 0.1; cat); echo late")).get_sorted_lines(), ["late"]);
}

#[test]
fn rank_without_terminal_falls_back_to_stdin() {
    for flags in LAUNCH_METHODS {
        let open_flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let master = openpt(open_flags).unwrap();
        let terminal = unlockpt(&master).and_then(|()| ioctl_tiocgptpeer(&master, open_flags)).unwrap();
        let script = "[ $PMI_RANK = 0 ] || exit 0; read response </dev/tty || read response; echo got $response";
        let mut command = build_bash_job(flags, script);
        let slave = terminal.try_clone().unwrap();
        let acquire_terminal = move || {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(&slave)?)
        };
        // SAFETY: the closure only makes system calls.
        unsafe { command.stdin(terminal).pre_exec(acquire_terminal) };
        let mut job = RunningJob::start(&mut command);
        rustix::io::write(&master, b"secret\n").unwrap();
        job.wait_for_exit();
        assert_eq!(job.finish().get_sorted_lines(), ["got secret"]);
    }
}

#[test]
fn mpiexec_runs_with_standard_streams_closed() {
    for flags in LAUNCH_METHODS {
        for redirections in ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"] {
            let script =
                format!("{MPIEXEC} {flags} sh -c 'cat && echo out && echo error >&2 && exit 7' {redirections}");
            assert_eq!(run_job(&mut build_bash_job("", &script)).status, Some(7), "{script}");
        }
    }
}

#[test]
fn jobs_that_share_stdin_do_not_block_on_it() {
    let (reader, mut writer) = std::io::pipe().unwrap();
    let start_job =
        |_| RunningJob::start(build_bash_job("", "echo ready; exec cat >/dev/null").stdin(reader.try_clone().unwrap()));
    let mut jobs = Vec::from_iter((0..6).map(start_job));
    jobs.iter_mut().for_each(|job| drop(job.read_lines(1)));
    for _ in 0..200 {
        writer.write_all(b"x").unwrap();
        std::thread::sleep(Duration::from_millis(1));
    }
    for mut job in jobs {
        job.send_signal(Signal::TERM);
        assert_eq!(job.wait_for_exit(), Some(143));
    }
}
