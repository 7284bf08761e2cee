//! Builds and runs the tests that the `testlist` files in c_tests describe. `c_tests/run` starts this program.

mod process;
mod runner;
mod testlist;

use anyhow::{Result, ensure};
use clap::Parser;
use glob::Pattern;
use libtest_mimic::{Arguments, Completion, FormatSetting, Trial};
use runner::Runner;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use testlist::{Abi, Test};

/// Builds and runs the tests in each SUITE/testlist.
#[derive(Parser)]
#[command(bin_name = "c_tests/run", after_help = include_str!("usage.txt"))]
struct Options {
    #[arg(long, hide = true)]
    suites_directory: PathBuf,
    /// The MPI installation to test [default: build]
    #[arg(long, value_name = "DIR", overrides_with = "tree")]
    tree: Option<PathBuf>,
    /// The ABI to test (repeatable)
    #[arg(long = "abi", value_name = "ABI", default_value = "mpich")]
    abis: Vec<Abi>,
    /// Run the tests of this group instead of the default group (repeatable)
    #[arg(long = "group", value_name = "NAME")]
    groups: Vec<String>,
    /// Short for --group slow
    #[arg(long)]
    slow: bool,
    /// The number of tests to run concurrently
    #[arg(long, short, default_value = "1")]
    jobs: NonZero<usize>,
    /// Print the selected tests without running them
    #[arg(long)]
    list: bool,
    /// Print the name and the output of every test
    #[arg(long)]
    verbose: bool,
    /// SUITE, NAME or SUITE/NAME; each may contain *
    #[arg(value_name = "FILTER", value_parser = |filter: &str| Pattern::new(filter.trim_end_matches('/')))]
    filters: Vec<Pattern>,
}

impl Options {
    fn is_selected(&self, test: &Test, abi: Abi) -> bool {
        let is_in_group = match &test.group {
            Some(group) => self.groups.contains(group) || (self.slow && group == "slow"),
            None => (self.groups.is_empty() && !self.slow) || self.groups.iter().any(|group| group == "default"),
        };
        let names = [&test.suite, &test.name, &format!("{}/{}", test.suite, test.name)];
        let is_match = self.filters.iter().any(|filter| names.iter().any(|name| filter.matches(name)));
        is_in_group && (test.abis.is_empty() || test.abis.contains(&abi)) && (self.filters.is_empty() || is_match)
    }
}

fn create_trial(runner: Arc<Runner>, test: Test, abi: Abi, rank_count: u32) -> Trial {
    let mut name = vec![format!("{}/{} -n {rank_count} ({})", test.suite, test.name, abi.as_str())];
    name.extend(test.environment.iter().map(|(variable, value)| format!("{variable}={value}")));
    name.extend(test.args.iter().cloned());
    Trial::ignorable_test(name.join(" "), move || {
        if process::get_pending_signal().is_some() {
            return Ok(Completion::ignored());
        }
        runner.run_test(&test, abi, rank_count).map_err(|error| format!("{error:#}"))?;
        Ok(Completion::Completed)
    })
}

fn run_tests(options: &Options) -> Result<ExitCode> {
    let tree = options.tree.clone().unwrap_or_else(|| options.suites_directory.join("../build"));
    let runner = Arc::new(Runner::new(&options.suites_directory, &tree, options.verbose)?);
    let tests = testlist::read_testlists(&options.suites_directory)?;
    let mut trials = Vec::new();
    for &abi in &options.abis {
        for test in tests.iter().filter(|test| options.is_selected(test, abi)) {
            trials.extend(test.rank_counts.iter().map(|&count| create_trial(runner.clone(), test.clone(), abi, count)));
        }
    }
    ensure!(!trials.is_empty(), "no test matches the filters, --group and --abi");

    process::install_signal_handlers()?;
    let arguments = Arguments {
        list: options.list,
        test_threads: Some(options.jobs.get()),
        format: Some(if options.verbose { FormatSetting::Pretty } else { FormatSetting::Terse }),
        ..Arguments::default()
    };
    let conclusion = libtest_mimic::run(&arguments, trials);
    Ok(match process::get_pending_signal() {
        Some(signal) => ExitCode::from(128 + signal as u8),
        None => ExitCode::from(u8::from(conclusion.has_failed())),
    })
}

fn main() -> ExitCode {
    run_tests(&Options::parse()).unwrap_or_else(|error| {
        eprintln!("{error:#}");
        ExitCode::from(2)
    })
}
