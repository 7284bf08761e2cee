//! Warnings that many ranks may have, but that only one should print.

use super::job::{self, Job};
use crate::os::descriptors::run_with_stdio_reserved;
use crate::runtime::process;
use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// Prints `message` unless another rank has printed one for `topic`: any rank of the job under Ferry's launcher, and
/// any rank of this host under the others.
#[cold]
pub fn warn_once(topic: &str, message: &str) {
    let is_first = |job: &Job| {
        let name = format!("ferry-{:x}", BuildHasherDefault::<DefaultHasher>::default().hash_one((&job.name, topic)));
        try_claim_on_host(&name)
            && !matches!(job.with_native_launcher(|client| client.publish_name(&name, "")), Some(Ok(false)))
    };
    if job::current().is_none_or(is_first) {
        process::print_message(format_args!("{message}"));
    }
}

/// Binds an abstract address until this process exits. The socket does not listen.
fn try_claim_on_host(name: &str) -> bool {
    let create_socket = || net::socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None);
    let result = run_with_stdio_reserved(create_socket).and_then(|socket| {
        net::bind(&socket, &SocketAddrUnix::new_abstract_name(name.as_bytes())?).map(|()| std::mem::forget(socket))
    });
    result != Err(rustix::io::Errno::ADDRINUSE)
}
