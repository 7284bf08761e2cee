//! `-configfile`, and flags that apply to one program.

use super::*;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// Runs `mpiexec FLAGS` in a directory with the config file `job` and the host files `first` and `second`.
fn run_config(flags: &str, contents: impl AsRef<[u8]>) -> JobResult {
    let directory = tempfile::tempdir().unwrap();
    for (name, contents) in [("job", contents.as_ref()), ("first", b"a:1 max_slots=4"), ("second", b"b\nc")] {
        std::fs::write(directory.path().join(name), contents).unwrap();
    }
    run_job(build_mpiexec(flags).current_dir(&directory))
}

#[test]
fn config_file_gives_expected_programs() {
    for (flags, contents, expected) in [
        ("-configfile job", "\u{feff}-n 2 \\\r\n\techo a\r\n", "a|a"),
        ("-configfile job", "-n 1 echo a :\n-n 1 echo b : echo ':' c # d", ": c|a|b"),
        ("-configfile job", r"printf %s\n a b", "a|b"),
        ("-configfile job", "-genv A 1\nprintenv A\n-env A 2 printenv A", "1|2"),
        ("--app job", "-x A=1 printenv A\n-x A=2 printenv A", "1|2"),
        ("--app job", "--hostfile first printenv ON\n--hostfile second printenv ON", "a|b|c"),
        ("-configfile=job -l", "echo a\necho b", "[0] a|[1] b"),
        ("-wdir /usr -configfile job -n 2", "pwd\n-n 1 -wdir / pwd\npwd", "/|/usr|/usr|/usr|/usr"),
        ("-host a,b -configfile job", "-n 1 printenv ON\n-n 1 printenv ON", "a|b"),
        ("-configfile job : echo b", "echo a", "a|b"),
        ("-configfile job printenv A", "-n 2\n-env A 1", "1|1"),
    ] {
        assert_eq!(run_config(flags, contents).get_sorted_lines().join("|"), expected, "{flags}: {contents:?}");
    }
}

#[test]
fn config_error_names_file_line_and_cause() {
    for (contents, expected) in [
        ("true\n-n 2\necho a", "job: line 2: no program follows"),
        ("true\n\n-env A\ntrue", "job: line 3: -env needs a value"),
        ("# a\n-n two true", "job: line 2: -n is \"two\""),
        ("echo it's\necho that's", "job: line 1: the quote ' is not closed"),
        ("t\0r\0u\0e\0", "job: line 1: has a NUL byte"),
        ("-configfile job", "job: line 1: -configfile may be given only once"),
    ] {
        run_config("-configfile job", contents).assert_failed(2, &[expected]);
    }
    run_config("-configfile job extra", "echo a").assert_failed(2, &["\"extra\" follows a config file"]);
}

#[test]
fn config_file_preserves_bytes_on_local_and_remote_hosts() {
    const VALUE: &[u8] = b" a\t\"b\" : #$c\\\r\n\xff ";
    let directory = tempfile::tempdir().unwrap();
    std::fs::create_dir(directory.path().join(OsStr::from_bytes(VALUE))).unwrap();
    let quoted = [b"'", VALUE, b"'"].concat();
    let program = br#"sh -c 'printf "%s|" "$0" "$1" "$A" "${PWD##*/}"' ''"#;
    std::fs::write(
        directory.path().join("job"),
        [&b"-env A"[..], &quoted, b"-wdir", &quoted, program, &quoted].join(&b' '),
    )
    .unwrap();
    for flags in ["-configfile job", "-host a -configfile job"] {
        let output = build_mpiexec(flags).current_dir(&directory).output().unwrap();
        assert_eq!(output.stdout, [b"", VALUE, VALUE, VALUE, b""].join(&b'|'), "{output:?}");
    }
}
