//! Debug logging, controlled by `FERRY_DEBUG_LEVEL` and `FERRY_LOG`.

use super::{process, settings};
use crate::os::descriptors::run_with_stdio_reserved;
use env_logger::Target;
use log::{Level, LevelFilter};
use std::io::Write;
use std::time::{SystemTime, UNIX_EPOCH};

/// Levels 2 and 3 are on the message path, so only the `debug` feature compiles them in.
pub const MAX_DEBUG_LEVEL: u32 = if cfg!(feature = "debug") { 3 } else { 1 };

/// `debug!(level, ...)`: 0 start-up and settings; 1 connections, communicators and chosen algorithms;
/// 2 every MPI call; 3 every packet. A level that is not compiled in is still type-checked.
macro_rules! debug {
    ($level:literal, $($message:tt)+) => {
        if $crate::runtime::logging::is_level_enabled($level) {
            log::log!($crate::runtime::logging::to_log_level($level), "DEBUG0{} {}", $level, format_args!($($message)+));
        }
    };
}

#[inline(always)]
pub fn is_level_enabled(level: u32) -> bool {
    // Levels 2 and 3 both map to `Trace`, so the filter cannot distinguish them.
    level <= MAX_DEBUG_LEVEL && (level < 3 || settings().debug_level != Some(2))
}

pub const fn to_log_level(level: u32) -> Level {
    match level {
        0 => Level::Info,
        1 => Level::Debug,
        _ => Level::Trace,
    }
}

/// Installs the logger if the settings enable it. Only the process with `is_root_rank` warns about an unavailable
/// level.
pub fn init(is_root_rank: bool) {
    let settings = settings();
    if settings.debug_level.is_none() && settings.log.is_none() {
        return;
    }
    if let Some(level) = settings.debug_level.filter(|&level| level > MAX_DEBUG_LEVEL && is_root_rank) {
        process::print_message(format_args!(
            "this build has debug levels 0 to {MAX_DEBUG_LEVEL}; for level {level}, build Ferry with `make DEBUG=1`"
        ));
    }
    let rank = process::get_local_peer().map(|peer| peer.0);
    if settings
        .debug_ranks
        .as_ref()
        .is_some_and(|ranges| !ranges.iter().any(|range| rank.is_some_and(|rank| range.contains(&rank))))
    {
        return;
    }
    let _ = env_logger::Builder::new()
        .target(
            settings
                .debug_file
                .as_ref()
                .zip(rank)
                .map_or(Target::Stderr, |(name, rank)| open_log_file(&format!("{name}.{rank}"))),
        )
        .filter_level(settings.debug_level.map_or(LevelFilter::Off, |level| to_log_level(level).to_level_filter()))
        .parse_filters(settings.log.as_deref().unwrap_or_default())
        .format(|out, record| {
            let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64();
            let origin = process::get_local_peer().map_or_else(|| "launcher".to_owned(), |peer| peer.to_string());
            writeln!(out, "[{time:.6} {origin} {}] {}", record.target(), record.args())
        })
        .try_init();
}

/// Opens `path` for appending, because spawned jobs reuse the rank numbers.
fn open_log_file(path: &str) -> Target {
    match run_with_stdio_reserved(|| std::fs::File::options().create(true).append(true).open(path)) {
        Ok(file) => Target::Pipe(Box::new(file)),
        Err(cause) => {
            process::print_message(format_args!(
                "logging to stderr, because {path} (FERRY_DEBUG_FILE) cannot be opened: {cause}"
            ));
            Target::Stderr
        }
    }
}
