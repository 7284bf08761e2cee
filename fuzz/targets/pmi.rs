//! Fuzzes the PMI parsers. Every parsed value must survive a round trip through its formatter.
#![no_main]

use ferry::bootstrap::pmi::spawn::{SpawnParser, SpawnRequest};
use ferry::bootstrap::pmi::{JobInfo, mapping, wire};

fn read_spawn(text: &str) -> Option<SpawnRequest> {
    let mut parser = SpawnParser::default();
    text.split('\n').find_map(|line| parser.parse_line(line).transpose())?.ok()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let line = wire::Line::parse(text);
    if let Some(bytes) = line.get("value").filter(|_| line.is_success()).and_then(wire::decode) {
        assert_eq!(wire::decode(&wire::encode(&bytes)), Some(bytes));
    }
    if let Some(job_info) = JobInfo::parse(text) {
        assert_eq!(JobInfo::parse(&job_info.to_string()), Some(job_info));
    }
    for size in [1, 7, 64] {
        if let Some(hosts) = mapping::parse(text, size) {
            assert_eq!(mapping::parse(&mapping::format(&hosts), size), Some(hosts));
        }
    }
    if let Some(spawn) = read_spawn(text) {
        assert_eq!(read_spawn(&spawn.to_lines(true).unwrap()), Some(spawn));
    }
});
