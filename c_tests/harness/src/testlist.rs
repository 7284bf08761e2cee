//! Parses `testlist` files. usage.txt describes the format.

use anyhow::{Context, Error, Result, bail};
use clap::ValueEnum;
use std::fs;
use std::path::Path;

const DEFAULT_TIMEOUT_SECONDS: u32 = 60;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Abi {
    Mpich,
    Standard,
    Openmpi,
}

impl Abi {
    pub fn as_str(self) -> &'static str {
        match self {
            Abi::Mpich => "mpich",
            Abi::Standard => "standard",
            Abi::Openmpi => "openmpi",
        }
    }
}

#[derive(Clone, Copy, Default)]
pub enum ExpectedStatus {
    #[default]
    Zero,
    Nonzero,
    Exactly(i32),
}

/// One line of a testlist.
#[derive(Clone, Default)]
pub struct Test {
    pub suite: String,
    pub name: String,
    pub rank_counts: Vec<u32>,
    pub args: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub mpiexec_flags: String,
    pub cflags: String,
    pub timeout_seconds: u32,
    /// Empty for all ABIs.
    pub abis: Vec<Abi>,
    pub group: Option<String>,
    pub expected_status: ExpectedStatus,
    pub expected_output: Vec<String>,
    pub rejected_output: Vec<String>,
}

/// Returns the tests of every suite, in the order of the suites' names.
pub fn read_testlists(suites_directory: &Path) -> Result<Vec<Test>> {
    let mut entries = fs::read_dir(suites_directory)?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut tests = Vec::new();
    for entry in entries {
        let path = entry.path().join("testlist");
        if !path.exists() {
            continue;
        }
        for (index, line) in fs::read_to_string(&path)?.lines().enumerate() {
            let test = parse_line(&entry.file_name().to_string_lossy(), line);
            tests.extend(test.with_context(|| format!("{}:{}", path.display(), index + 1))?);
        }
    }
    Ok(tests)
}

/// Returns `None` for a blank line or a comment.
fn parse_line(suite: &str, line: &str) -> Result<Option<Test>> {
    let mut words = shlex::split(line).context("unterminated quotation")?.into_iter();
    let Some(name) = words.next() else { return Ok(None) };
    let rank_counts = words.next().unwrap_or_default().split(',').map(str::parse).collect::<Result<_, _>>();
    let mut test = Test {
        suite: suite.to_owned(),
        rank_counts: rank_counts.ok().with_context(|| format!("{name} needs rank counts, such as 2 or 1,4"))?,
        name,
        timeout_seconds: DEFAULT_TIMEOUT_SECONDS,
        ..Test::default()
    };
    for option in words.by_ref().take_while(|word| word != "--") {
        apply_option(&mut test, &option).with_context(|| format!("invalid option '{option}'"))?;
    }
    test.args = words.collect();
    Ok(Some(test))
}

fn apply_option(test: &mut Test, option: &str) -> Result<()> {
    match option.split_once('=') {
        None if option == "slow" => test.group = Some("slow".to_owned()),
        Some(("status", "nonzero")) => test.expected_status = ExpectedStatus::Nonzero,
        Some(("status", status)) => test.expected_status = ExpectedStatus::Exactly(status.parse()?),
        Some(("expect", text)) => test.expected_output.push(text.to_owned()),
        Some(("reject", text)) => test.rejected_output.push(text.to_owned()),
        Some(("flags", flags)) => test.mpiexec_flags = flags.to_owned(),
        Some(("cflags", flags)) => test.cflags = flags.to_owned(),
        Some(("timeout", seconds)) => test.timeout_seconds = seconds.parse()?,
        Some(("abi", names)) => {
            test.abis =
                names.split(',').map(|name| Abi::from_str(name, false).map_err(Error::msg)).collect::<Result<_>>()?
        }
        Some(("group", name)) => test.group = Some(name.to_owned()),
        Some((variable, value)) if variable.starts_with(|first: char| first.is_ascii_uppercase()) => {
            test.environment.push((variable.to_owned(), value.to_owned()));
        }
        _ => bail!("see c_tests/run --help"),
    }
    Ok(())
}
