//! The PMI-1.1 client, for Ferry's `mpiexec`, Hydra, Flux and `srun --mpi=pmi2`.

use super::spawn::{Command, SpawnRequest};
use super::wire::{self, DEFERRED, LABEL, Line, QUIET, REPORT};
use crate::runtime::Result;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::{self, SendFlags, Shutdown};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::str::FromStr;
use std::sync::Arc;

/// Slurm limits a command to 1,024 bytes, and the other fields of a `put` use up to 350.
const MAX_FOREIGN_VALUE_BYTES: usize = 640;
/// The maximum value size of Ferry's launcher.
pub const MAX_VALUE_BYTES: usize = 1 << 15;

/// The first character of each chunk of a value. It also makes an empty value nonempty on the wire.
const MORE_CHUNKS: char = '+';
const LAST_CHUNK: char = '.';

pub struct Client {
    socket: BufReader<Arc<File>>,
    /// The server is Ferry's launcher, which accepts batched commands without replies. Other servers are synchronous.
    is_native: bool,
    batch: String,
    name: String,
    max_value_bytes: usize,
    /// The latest unsolicited [`REPORT`] line from the launcher.
    pending_query: Option<String>,
    /// Under Ferry's launcher, the index of the barrier from `begin_barrier`.
    barrier_index: usize,
    /// Under other launchers, whether the reply to `begin_barrier` is still unread.
    is_in_barrier: bool,
}

impl Client {
    /// A client of Ferry's launcher, which passes the job's `name` in the environment.
    pub fn new_native(socket: OwnedFd, name: &str) -> Self {
        Self { is_native: true, name: name.into(), max_value_bytes: MAX_VALUE_BYTES, ..Self::new_foreign(socket) }
    }

    pub fn new_foreign(socket: OwnedFd) -> Self {
        let socket = BufReader::new(Arc::new(socket.into()));
        Self {
            socket,
            is_native: false,
            batch: String::new(),
            name: String::new(),
            max_value_bytes: MAX_FOREIGN_VALUE_BYTES,
            pending_query: None,
            barrier_index: 0,
            is_in_barrier: false,
        }
    }

    pub fn is_native(&self) -> bool {
        self.is_native
    }

    pub fn socket(&self) -> &Arc<File> {
        self.socket.get_ref()
    }

    /// Performs Hydra's handshake on `PMI_PORT`. Returns the rank and the job size.
    pub fn handshake_over_port(&mut self, id: &str) -> Result<(u32, u32)> {
        self.request_checked(&format!("cmd=initack pmiid={id}"), "initack")?;
        let settings = self.receive_reply()? + &self.receive_reply()? + &self.receive_reply()?;
        Ok((parse_field(&settings, "rank")?, parse_field(&settings, "size")?))
    }

    pub fn init(&mut self) -> Result {
        self.send_command("cmd=init pmi_version=1 pmi_subversion=1", "response_to_init")?;
        self.flush()
    }

    /// Queries the maximum value size, and returns the job's name.
    pub fn query_limits_and_name(&mut self) -> Result<String> {
        let max_bytes: usize = parse_field(&self.request_checked("cmd=get_maxes", "maxes")?, "vallen_max")?;
        ensure!(max_bytes >= 16, MPI_ERR_OTHER, "PMI vallen_max is {max_bytes}, but must be at least 16");
        self.max_value_bytes = self.max_value_bytes.min(max_bytes - 1);
        self.name = parse_field(&self.request_checked("cmd=get_my_kvsname", "my_kvsname")?, "kvsname")?;
        Ok(self.name.clone())
    }

    /// Returns `None` if the launcher replies -1 (unknown).
    pub fn get_appnum(&mut self) -> Result<Option<u32>> {
        Ok(Line::parse(&self.request("cmd=get_appnum", "appnum")?).get_parsed("appnum"))
    }

    pub fn get_universe_size(&mut self) -> Result<Option<u32>> {
        Ok(Line::parse(&self.request("cmd=get_universe_size", "universe_size")?).get_parsed("size"))
    }

    pub fn put(&mut self, key: &str, value: &[u8]) -> Result {
        for (key, chunk) in encode_chunks(key, value, self.max_value_bytes) {
            self.send_command(&format!("cmd=put kvsname={} key={key} value={chunk}", self.name), "put_result")?;
        }
        Ok(())
    }

    pub fn get(&mut self, key: &str) -> Result<Option<Vec<u8>>> {
        let mut text = String::new();
        for index in 0.. {
            let Some(chunk) = self.get_text(&format!("{key}.{index}"))? else { return Ok(None) };
            text += chunk.get(1..).unwrap_or_default();
            if !chunk.starts_with(MORE_CHUNKS) {
                break;
            }
        }
        wire::decode(&text).map(Some).ok_or_else(|| error!(MPI_ERR_OTHER, "the PMI value of {key} is not valid base64"))
    }

    pub fn get_text(&mut self, key: &str) -> Result<Option<String>> {
        let reply = self.request(&format!("cmd=get kvsname={} key={key}", self.name), "get_result")?;
        let reply = Line::parse(&reply);
        Ok(reply.get("value").filter(|_| reply.is_success()).map(String::from))
    }

    /// Blocks in a barrier. Returns true if the launcher confirms that all ranks on this host passed the same `label`.
    pub fn barrier(&mut self, label: u64) -> Result<bool> {
        let label = if self.is_native { format!(" {LABEL}={label}") } else { String::new() };
        Ok(Line::parse(&self.request_checked(&format!("cmd=barrier_in{label}"), "barrier_out")?).get(LABEL).is_some())
    }

    /// Enters a barrier without blocking.
    pub fn begin_barrier(&mut self, label: u64) -> Result {
        if self.is_native {
            let reply = self.request_checked(&format!("cmd=barrier_in {LABEL}={label} {DEFERRED}=1"), "barrier_out")?;
            self.barrier_index = parse_field(&reply, DEFERRED)?;
            return Ok(());
        }
        self.is_in_barrier = true;
        self.batch += "cmd=barrier_in\n";
        self.flush()
    }

    /// The result of `barrier`, once the one from `begin_barrier` is complete.
    pub fn try_end_barrier(&mut self) -> Result<Option<bool>> {
        if self.is_native {
            return Ok(self.get_text(&wire::format_barrier_key(self.barrier_index, None))?.map(|text| text == "true"));
        }
        if self.is_in_barrier && !self.is_readable() {
            return Ok(None);
        }
        self.wait_for_barrier().map(|()| Some(false))
    }

    pub fn has_entered_barrier(&mut self, rank: u32) -> Result<bool> {
        Ok(self.get_text(&wire::format_barrier_key(self.barrier_index, Some(rank)))?.is_some())
    }

    /// Other launchers accept no command from a rank that is in a barrier.
    fn wait_for_barrier(&mut self) -> Result {
        if std::mem::take(&mut self.is_in_barrier) {
            check_success("cmd=barrier_in", self.receive_expected("cmd=barrier_in", "barrier_out")?)?;
        }
        Ok(())
    }

    pub fn finalize(&mut self) -> Result {
        self.send_command("cmd=finalize", "finalize_ack")?;
        self.flush()
    }

    pub fn spawn(&mut self, commands: Vec<Command>, preput: &[(&str, &[u8])]) -> Result {
        let preput = preput.iter().flat_map(|(key, value)| encode_chunks(key, value, self.max_value_bytes)).collect();
        let lines = SpawnRequest { commands, preput }.to_lines(self.is_native).ok_or_else(|| {
            error!(MPI_ERR_SPAWN, "this launcher requires single-line UTF-8 arguments; use Ferry's mpiexec")
        })?;
        let text = self.request(&lines, "spawn_result")?;
        let reply = Line::parse(&text);
        let cause = reply.get("cause").and_then(wire::decode);
        let cause = cause.as_deref().map_or(text.trim().into(), String::from_utf8_lossy);
        ensure!(reply.is_success(), MPI_ERR_SPAWN, "the spawn failed: {cause}");
        Ok(())
    }

    /// Returns false if `service` is already published.
    pub fn publish_name(&mut self, service: &str, port: &str) -> Result<bool> {
        let command =
            format!("cmd=publish_name service={} port={}", self.encode_name(service)?, self.encode_name(port)?);
        Ok(Line::parse(&self.request(&command, "publish_result")?).is_success())
    }

    /// Returns false if `service` was not published.
    pub fn unpublish_name(&mut self, service: &str) -> Result<bool> {
        let command = format!("cmd=unpublish_name service={}", self.encode_name(service)?);
        Ok(Line::parse(&self.request(&command, "unpublish_result")?).is_success())
    }

    pub fn lookup_name(&mut self, service: &str) -> Result<Option<String>> {
        let reply =
            self.request(&format!("cmd=lookup_name service={}", self.encode_name(service)?), "lookup_result")?;
        let reply = Line::parse(&reply);
        let port = reply.get("port").filter(|_| reply.is_success());
        Ok(port.and_then(|port| String::from_utf8(wire::decode(port.strip_prefix(LAST_CHUNK)?)?).ok()))
    }

    /// Encodes `text` as a single chunk.
    fn encode_name(&self, text: &str) -> Result<String> {
        let (len, limit) = (text.len(), (self.max_value_bytes - 1) / 4 * 3);
        ensure!(len <= limit, MPI_ERR_ARG, "a name has {len} bytes, but the launcher's limit is {limit}");
        Ok(format!("{LAST_CHUNK}{}", wire::encode(text)))
    }

    /// Sends end-of-file to the launcher, even if this process or its children keep the socket open.
    pub fn shutdown(&self) {
        let _ = net::shutdown(self.socket(), Shutdown::Write);
    }

    /// Sends a command whose reply has no payload. Ferry's launcher receives it with the next flush and does not reply.
    fn send_command(&mut self, command: &str, reply: &str) -> Result {
        if !self.is_native {
            return self.request_checked(command, reply).map(drop);
        }
        self.batch.extend([command, " ", QUIET, "=1\n"]);
        Ok(())
    }

    fn request_checked(&mut self, command: &str, expected: &str) -> Result<String> {
        check_success(command, self.request(command, expected)?)
    }

    fn request(&mut self, command: &str, expected: &str) -> Result<String> {
        self.wait_for_barrier()?;
        self.batch.extend([command, "\n"]);
        self.flush()?;
        self.receive_expected(command, expected)
    }

    fn receive_expected(&mut self, command: &str, expected: &str) -> Result<String> {
        let (reply, name) = (self.receive_reply()?, get_command_name(command));
        let is_expected = Line::parse(&reply).get("cmd") == Some(expected);
        ensure!(is_expected, MPI_ERR_OTHER, "unexpected PMI reply to {name}: {:?}", reply.trim());
        Ok(reply)
    }

    pub fn flush(&mut self) -> Result {
        let batch = std::mem::take(&mut self.batch);
        send_all(self.socket(), batch.as_bytes()).map_err(create_connection_error)
    }

    /// Sends a [`REPORT`] command.
    pub fn send_report(&mut self, command: &str) -> Result {
        self.batch.extend(["cmd=", command, "\n"]);
        self.flush()
    }

    /// Returns the pending [`REPORT`] line, if any, without blocking.
    pub fn take_query(&mut self) -> Option<String> {
        if self.is_readable() {
            self.pending_query = self.read_line().ok();
        }
        self.pending_query.take()
    }

    fn is_readable(&self) -> bool {
        let descriptors = &mut [PollFd::new(self.socket(), PollFlags::IN)];
        !self.socket.buffer().is_empty() || poll(descriptors, Some(&Timespec::default())) == Ok(1)
    }

    fn receive_reply(&mut self) -> Result<String> {
        loop {
            let line = self.read_line()?;
            if Line::parse(&line).get("cmd") != Some(REPORT) {
                return Ok(line);
            }
            self.pending_query = Some(line);
        }
    }

    fn read_line(&mut self) -> Result<String> {
        let mut line = String::new();
        self.socket.read_line(&mut line).map_err(create_connection_error)?;
        if line.ends_with('\n') { Ok(line) } else { Err(create_connection_error(io::ErrorKind::UnexpectedEof.into())) }
    }
}

/// Requests that the launcher abort the job. Takes only the `socket`, because another thread may hold the `Client`.
pub fn send_abort(socket: &File, status: i32) {
    // The caller may be a signal handler that interrupted `malloc`.
    let mut command = io::Cursor::new([0; 32]);
    let _ = writeln!(command, "cmd=abort exitcode={status}");
    let _ = send_all(socket, &command.get_ref()[..command.position() as usize]);
}

/// Splits `value` into key-value pairs with values of at most `max_value_bytes`.
fn encode_chunks(key: &str, value: &[u8], max_value_bytes: usize) -> Vec<(String, String)> {
    let text = wire::encode(value);
    let mut rest = text.as_str();
    let mut chunks = Vec::new();
    while chunks.is_empty() || !rest.is_empty() {
        let chunk;
        (chunk, rest) = rest.split_at(rest.len().min(max_value_bytes - 1));
        let marker = if rest.is_empty() { LAST_CHUNK } else { MORE_CHUNKS };
        chunks.push((format!("{key}.{}", chunks.len()), format!("{marker}{chunk}")));
    }
    chunks
}

fn check_success(command: &str, reply: String) -> Result<String> {
    let name = get_command_name(command);
    ensure!(Line::parse(&reply).is_success(), MPI_ERR_OTHER, "PMI command {name} failed: {}", reply.trim());
    Ok(reply)
}

/// The first field of `command`. Error messages omit the others, which may contain a secret.
fn get_command_name(command: &str) -> &str {
    command.split_ascii_whitespace().next().unwrap_or_default()
}

fn parse_field<T: FromStr>(reply: &str, name: &str) -> Result<T> {
    Line::parse(reply).get_parsed(name).ok_or_else(|| error!(MPI_ERR_OTHER, "the launcher sent no {name} in {reply:?}"))
}

fn create_connection_error(cause: io::Error) -> crate::runtime::Error {
    error!(MPI_ERR_OTHER, "lost the connection to the launcher: {cause}")
}

/// Unlike `write_all`, this raises no SIGPIPE in the user's program.
fn send_all(socket: &File, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        bytes = &bytes[rustix::io::retry_on_intr(|| net::send(socket, bytes, SendFlags::NOSIGNAL))?..];
    }
    Ok(())
}
