//! Fuzzes the parsers of host files, host lists and Slurm allocations. No host name may contain ssh options or shell
//! syntax.
#![no_main]

use ferry::launcher::hosts::{parse_allocation, parse_file, parse_list};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let file = parse_file(text).ok().map(|file| file.hosts);
    if !text.contains('\r') {
        let crlf_file = parse_file(&text.replace('\n', " \r\n")).ok().map(|file| file.hosts);
        assert_eq!(crlf_file, file);
    }
    let (nodes, tasks) = text.split_once('\n').unwrap_or((text, ""));
    // A range with more digits can expand to a million hosts, which takes a second.
    let is_small = nodes.split('[').skip(1).flat_map(str::bytes).filter(u8::is_ascii_digit).count() <= 5;
    let allocation = is_small.then(|| parse_allocation(nodes, tasks)).flatten();
    for host in [file, parse_list(text).ok(), allocation].into_iter().flatten().flatten() {
        assert!(host.slots > 0 && host.max_slots.is_none_or(|max_slots| max_slots >= host.slots));
        assert!(!host.name.is_empty() && !host.name.starts_with('-'));
        assert!(host.name.chars().all(|character| character.is_ascii_alphanumeric() || "-_.@:".contains(character)));
    }
});
