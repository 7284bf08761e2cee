//! Compiles and runs one test, and checks its exit status and output.

use crate::process::{Termination, run_command};
use crate::testlist::{Abi, ExpectedStatus, Test};
use anyhow::{Context, Result, bail, ensure};
use glob::Pattern;
use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

const COMPILE_TIMEOUT: Duration = Duration::from_secs(600);
const MAX_FAILURE_OUTPUT_LINES: usize = 30;

pub struct Runner {
    suites_directory: PathBuf,
    tree: PathBuf,
    program_directory: PathBuf,
    mpiexec: OsString,
    timeout_factor: f64,
    verbose: bool,
}

impl Runner {
    pub fn new(suites_directory: &Path, tree: &Path, verbose: bool) -> Result<Self> {
        ensure!(tree.join("bin/mpicc").exists(), "{}/bin/mpicc is missing: run make", tree.display());
        let tree = tree.canonicalize()?;
        let timeout_factor = get_variable("TIMEOUT_FACTOR").map_or(Ok(1.0), |factor| factor.parse());
        Ok(Runner {
            suites_directory: path::absolute(suites_directory)?,
            program_directory: path::absolute(get_variable("TEST_PROGRAMS").map_or(tree.join("tests"), Into::into))?,
            mpiexec: get_variable("MPIEXEC").map_or(tree.join("bin/mpiexec").into(), Into::into),
            timeout_factor: timeout_factor.context("TIMEOUT_FACTOR must be a number")?,
            tree,
            verbose,
        })
    }

    pub fn run_test(&self, test: &Test, abi: Abi, rank_count: u32) -> Result<()> {
        let command_line = self.build_command_line(test, abi, rank_count)?;
        let working_directory = tempfile::tempdir()?;
        let mut command = Command::new(&command_line[0]);
        command
            .args(&command_line[1..])
            .args(&test.args)
            .current_dir(&working_directory)
            .env("PWD", working_directory.path())
            .env("TREE", &self.tree)
            .env("MPIEXEC", &self.mpiexec)
            .env("MPICC", self.get_mpicc(abi))
            .env("MPIFORT", self.get_mpifort(abi))
            .env("ABI", abi.as_str())
            .env("RANKS", rank_count.to_string())
            .env("SOURCE", self.suites_directory.join(&test.suite))
            .envs(test.environment.iter().cloned());
        let timeout = Duration::try_from_secs_f64(f64::from(test.timeout_seconds) * self.timeout_factor)?;
        let (termination, output) = run_command(&mut command, timeout)?;
        if let Err(error) = check_result(test, termination, &output) {
            bail!("{error}\n{}", self.format_output(&output));
        }
        if self.verbose && !output.is_empty() {
            print!("\n{}", self.format_output(&output));
        }
        Ok(())
    }

    fn get_mpicc(&self, abi: Abi) -> PathBuf {
        match abi {
            Abi::Mpich => self.tree.join("bin/mpicc"),
            Abi::Standard => self.tree.join("bin/mpicc_abi"),
            Abi::Openmpi => self.suites_directory.join("openmpi/mpicc"),
        }
    }

    fn get_mpifort(&self, abi: Abi) -> PathBuf {
        if abi == Abi::Openmpi { self.suites_directory.join("openmpi/mpifort") } else { self.tree.join("bin/mpifort") }
    }

    fn get_source_path(&self, test: &Test, extension: &str) -> PathBuf {
        self.suites_directory.join(format!("{}/{}.{extension}", test.suite, test.name))
    }

    fn find_program_source(&self, test: &Test) -> PathBuf {
        let fortran_source = self.get_source_path(test, "F90");
        if fortran_source.exists() { fortran_source } else { self.get_source_path(test, "c") }
    }

    fn build_command_line(&self, test: &Test, abi: Abi, rank_count: u32) -> Result<Vec<OsString>> {
        let script = self.get_source_path(test, "sh");
        if script.exists() {
            return Ok(vec!["sh".into(), script.into()]);
        }
        let mut command_line = Vec::new();
        if rank_count > 0 {
            let flags = get_variable("MPIEXEC_FLAGS").unwrap_or_default();
            command_line.push(self.mpiexec.clone());
            command_line.extend(split_words(&format!("{flags} {} -n {rank_count}", test.mpiexec_flags)));
        }
        command_line.extend(split_words(&get_variable("RUN_WITH").unwrap_or_default()));
        command_line.push(self.compile_program(test, abi)?.into());
        Ok(command_line)
    }

    fn compile_program(&self, test: &Test, abi: Abi) -> Result<PathBuf> {
        let variant = match test.cflags.as_str() {
            "" => abi.as_str().to_owned(),
            cflags => format!("{}-{:x}", abi.as_str(), BuildHasherDefault::<DefaultHasher>::new().hash_one(cflags)),
        };
        let program = self.program_directory.join(variant).join(&test.suite).join(&test.name);
        if self.is_up_to_date(test, &program).unwrap_or(false) {
            return Ok(program);
        }
        // Concurrent runs may compile the same program, so it is renamed once complete.
        let directory = program.parent().expect("the path has several components");
        fs::create_dir_all(directory)?;
        let staging_directory = tempfile::tempdir_in(directory)?;
        let staged_program = staging_directory.path().join("program");
        let source = self.find_program_source(test);
        let is_c = source.extension().is_some_and(|extension| extension == "c");
        let mut command = Command::new(if is_c { self.get_mpicc(abi) } else { self.get_mpifort(abi) });
        command
            .env("TREE", &self.tree)
            .current_dir(&staging_directory)
            .args(if is_c { &["-std=gnu11"][..] } else { &["-fc=gfortran", "-std=f2018"] })
            .args(["-g", "-Wall", "-Wextra", "-Werror", "-I"])
            .args([&self.suites_directory, &source])
            .arg("-o")
            .arg(&staged_program)
            .args(["-pthread", "-lm"])
            .args(split_words(&test.cflags));
        let (termination, output) = run_command(&mut command, COMPILE_TIMEOUT)?;
        ensure!(matches!(termination, Termination::Exited(0)), "compilation failed\n{}", self.format_output(&output));
        fs::rename(staged_program, &program)?;
        Ok(program)
    }

    fn is_up_to_date(&self, test: &Test, program: &Path) -> Result<bool> {
        let build_time = program.metadata()?.modified()?;
        let mut inputs = vec![self.find_program_source(test)];
        for directory in [&self.suites_directory, &self.tree.join("include")] {
            for header in glob::glob(&format!("{}/**/*.h", Pattern::escape(&directory.to_string_lossy())))? {
                inputs.push(header?);
            }
        }
        Ok(inputs.iter().all(|input| input.metadata().and_then(|file| file.modified()).is_ok_and(|t| t <= build_time)))
    }

    fn format_output(&self, output: &str) -> String {
        let line_count = if self.verbose { usize::MAX } else { MAX_FAILURE_OUTPUT_LINES };
        output.lines().take(line_count).map(|line| format!("    {line}\n")).collect()
    }
}

fn check_result(test: &Test, termination: Termination, output: &str) -> Result<()> {
    let status = match termination {
        Termination::Exited(status) => status,
        Termination::TimedOut => bail!("timed out"),
        Termination::Interrupted => bail!("interrupted"),
    };
    match test.expected_status {
        ExpectedStatus::Zero => ensure!(status == 0, "exit status {status}, expected 0"),
        // 124 is the status of timeout(1): a hang is not an expected failure.
        ExpectedStatus::Nonzero => ensure!(status != 0 && status != 124, "exit status {status}, expected a failure"),
        ExpectedStatus::Exactly(expected) => ensure!(status == expected, "exit status {status}, expected {expected}"),
    }
    for text in &test.expected_output {
        ensure!(output.contains(text), "the output does not contain '{text}'");
    }
    for text in &test.rejected_output {
        ensure!(!output.contains(text), "the output contains '{text}'");
    }
    Ok(())
}

/// Returns `None` if the environment variable is unset or empty.
fn get_variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn split_words(text: &str) -> Vec<OsString> {
    text.split_whitespace().map(Into::into).collect()
}
