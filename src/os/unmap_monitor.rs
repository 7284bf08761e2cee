//! Reports the address ranges whose pages `munmap`, `mremap`, `brk`, `madvise` or a fixed `mmap` has released.
//!
//! It registers mappings with a userfaultfd in write-protect mode, but protects no page, so no access ever faults. The
//! kernel blocks each of those calls until a thread has read its event.

use super::descriptors::run_with_stdio_reserved;
use super::process::prevent_library_unload;
use super::threads::{UNMAP_THREAD_NAME, get_cpu_time, spawn_thread};
use linux_raw_sys::general::*;
use linux_raw_sys::ioctl::{UFFDIO_API, UFFDIO_REGISTER, UFFDIO_WRITEPROTECT};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::mm::{UserfaultfdFlags, userfaultfd};
use rustix::param::page_size;
use std::io::{Error, Result};
use std::ops::Range;
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Further events are merged into one range that covers them all.
const MAX_QUEUED_RANGES: usize = 64;
/// No event reports that an unsupported mapping is gone, so it is looked up again after this time.
const UNSUPPORTED_MAPPING_TIMEOUT: Duration = Duration::from_secs(1);
/// Reading `/proc/self/maps` takes at most one part in this many of the time, after a burst.
const LOOKUP_COST_FACTOR: u32 = 20;
const LOOKUP_BURST: Duration = Duration::from_millis(500);

/// Has a fixed size: the thread must not allocate, because `free` may hold an arena lock while it waits for the thread.
type RangeQueue = [Option<Range<usize>>; MAX_QUEUED_RANGES];

struct EventReader {
    descriptor: OwnedFd,
    /// Held from before an event is read, which resumes the blocked call, until it is queued.
    queue: Mutex<RangeQueue>,
    has_events: AtomicBool,
    is_running: AtomicBool,
}

pub struct UnmapMonitor {
    reader: &'static EventReader,
    watched: Vec<Range<usize>>,
    unsupported: Vec<(Range<usize>, Instant)>,
    /// Each lookup advances it by its cost. A program that maps a new buffer for each message gains nothing from them.
    lookup_budget_time: Instant,
}

pub fn is_overlapping(first: &Range<usize>, second: &Range<usize>) -> bool {
    first.start < second.end && second.start < first.end
}

pub fn is_within(inner: &Range<usize>, outer: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

fn round_to_pages(range: &Range<usize>) -> uffdio_range {
    let start = range.start - range.start % page_size();
    uffdio_range { start: start as u64, len: (range.end.next_multiple_of(page_size()) - start) as u64 }
}

impl EventReader {
    /// # Safety
    /// `argument` has the type that `request` expects.
    unsafe fn call_ioctl<T>(&self, request: u32, argument: &mut T) -> Result<()> {
        // SAFETY: the caller's contract.
        let status = unsafe { libc::ioctl(self.descriptor.as_raw_fd(), request as _, std::ptr::from_mut(argument)) };
        if status == 0 { Ok(()) } else { Err(Error::last_os_error()) }
    }

    fn read_events(&self) {
        self.is_running.store(true, SeqCst);
        loop {
            let _ = poll(&mut [PollFd::new(&self.descriptor, PollFlags::IN)], None);
            let mut queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
            self.has_events.store(true, SeqCst);
            let mut bytes = [0; size_of::<uffd_msg>()];
            match rustix::io::read(&self.descriptor, &mut bytes) {
                Ok(_) => {}
                Err(Errno::AGAIN | Errno::INTR) => continue,
                Err(_) => return,
            }
            // SAFETY: any bytes are a valid message. The unmap and remove events share a layout.
            let (start, end) = unsafe {
                let uffd_msg { event, arg, .. } = bytes.as_ptr().cast::<uffd_msg>().read_unaligned();
                match u32::from(event) {
                    UFFD_EVENT_REMAP => (arg.remap.from as usize, (arg.remap.from + arg.remap.len) as usize),
                    _ => (arg.remove.start as usize, arg.remove.end as usize),
                }
            };
            let index = queue.iter().position(Option::is_none).unwrap_or(MAX_QUEUED_RANGES - 1);
            let range = queue[index].get_or_insert(start..end);
            *range = range.start.min(start)..range.end.max(end);
        }
    }
}

impl UnmapMonitor {
    /// Starts a thread that runs until the process exits. It needs Linux 5.11 on x86-64, or 6.10 on AArch64.
    pub fn start() -> Result<Self> {
        // Unprivileged processes may create only this kind.
        let flags = UserfaultfdFlags::from_bits_retain(UFFD_USER_MODE_ONLY)
            | UserfaultfdFlags::CLOEXEC
            | UserfaultfdFlags::NONBLOCK;
        let reader = EventReader {
            // SAFETY: the descriptor is never used to write or protect memory.
            descriptor: run_with_stdio_reserved(|| unsafe { userfaultfd(flags) })?,
            queue: Mutex::new([const { None }; _]),
            has_events: AtomicBool::new(false),
            is_running: AtomicBool::new(false),
        };
        let events = UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE | UFFD_FEATURE_EVENT_REMAP;
        let mut api = uffdio_api { api: UFFD_API.into(), features: events.into(), ioctls: 0 };
        // SAFETY: the argument has the request's type.
        unsafe { reader.call_ioctl(UFFDIO_API, &mut api) }?;
        if api.features & u64::from(UFFD_FEATURE_PAGEFAULT_FLAG_WP) == 0 {
            return Err(Error::other("userfaultfd has no write-protect mode"));
        }
        prevent_library_unload();
        let reader: &EventReader = Box::leak(Box::new(reader));
        spawn_thread(std::thread::Builder::new().name(UNMAP_THREAD_NAME.into()), || reader.read_events())?;
        // A thread allocates while it starts.
        while !reader.is_running.load(SeqCst) {
            std::thread::yield_now();
        }
        Ok(Self { reader, watched: Vec::new(), unsupported: Vec::new(), lookup_budget_time: Instant::now() })
    }

    /// Starts to monitor `range`, unless part of it is not private, anonymous and writable. The pages of other mappings
    /// can be released without an event, as by `ftruncate`.
    pub fn try_watch(&mut self, range: &Range<usize>) -> bool {
        if self.watched.iter().any(|mapping| is_within(range, mapping)) {
            // Another thread may have replaced part of the mapping just before it was registered.
            return self.try_register(range);
        }
        self.unsupported.retain(|(_, lookup_time)| lookup_time.elapsed() < UNSUPPORTED_MAPPING_TIMEOUT);
        let (now, start_cpu_time) = (Instant::now(), get_cpu_time());
        if self.lookup_budget_time > now + LOOKUP_BURST
            || self.unsupported.iter().any(|(mapping, _)| is_overlapping(range, mapping))
        {
            return false;
        }
        // Registering only part of a mapping would split it, after which `mremap` of the whole fails.
        let maps = run_with_stdio_reserved(|| std::fs::read("/proc/self/maps")).unwrap_or_default();
        let result = find_anonymous_mappings(&String::from_utf8_lossy(&maps), range);
        let cost = get_cpu_time().saturating_sub(start_cpu_time) * LOOKUP_COST_FACTOR;
        self.lookup_budget_time = self.lookup_budget_time.max(now) + cost;
        match result {
            Ok(mappings) if self.try_register(&mappings) => self.watched.push(mappings),
            Ok(mappings) | Err(mappings) => {
                self.unsupported.push((mappings, now));
                return false;
            }
        }
        true
    }

    fn try_register(&self, range: &Range<usize>) -> bool {
        let mut request =
            uffdio_register { range: round_to_pages(range), mode: UFFDIO_REGISTER_MODE_WP.into(), ioctls: 0 };
        // SAFETY: the argument has the request's type.
        unsafe { self.reader.call_ioctl(UFFDIO_REGISTER, &mut request) }.is_ok()
    }

    /// Whether another thread is in a call whose event may be unread. The kernel sends an unmap event only after the
    /// range is free, so the address may be in use again already.
    pub fn has_unmap_in_progress(&self) -> bool {
        // The request fails with EAGAIN in that state, and otherwise with ENOENT because code is never registered.
        let code = (round_to_pages as *const ()).addr();
        let mut request = uffdio_writeprotect { range: round_to_pages(&(code..code + 1)), mode: 0 };
        // SAFETY: the argument has the request's type.
        let result = unsafe { self.reader.call_ioctl(UFFDIO_WRITEPROTECT, &mut request) };
        !result.is_err_and(|cause| cause.raw_os_error() == Some(libc::ENOENT))
    }

    /// Calls `visit` with the range of each event that was read since the last call.
    #[inline]
    pub fn drain_events(&mut self, mut visit: impl FnMut(&Range<usize>)) {
        if !self.reader.has_events.load(SeqCst) {
            return;
        }
        let ranges = {
            let mut queue = self.reader.queue.lock().unwrap_or_else(PoisonError::into_inner);
            self.reader.has_events.store(false, SeqCst);
            std::mem::replace(&mut *queue, [const { None }; _])
        };
        for range in ranges.iter().flatten() {
            self.watched.retain(|mapping| !is_overlapping(mapping, range));
            visit(range);
        }
    }
}

/// Returns the extent of the mappings in `maps` that cover `range`, or the first unsupported one as the error.
fn find_anonymous_mappings(maps: &str, range: &Range<usize>) -> std::result::Result<Range<usize>, Range<usize>> {
    let parse_line = |line: &str| {
        let mut fields = line.split_ascii_whitespace();
        let (start, end) = fields.next()?.split_once('-')?;
        let mapping = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        let is_private_writable = matches!(fields.next()?.as_bytes(), [b'r', b'w', _, b'p']);
        let is_anonymous = fields.nth(2)? == "0" || fields.next() == Some("/anon_hugepage");
        Some((mapping, is_private_writable && is_anonymous))
    };
    let mut extent = range.clone();
    for (mapping, is_supported) in maps.lines().filter_map(parse_line) {
        if is_overlapping(&mapping, range) {
            if !is_supported {
                return Err(mapping);
            }
            extent = extent.start.min(mapping.start)..extent.end.max(mapping.end);
            if mapping.end >= range.end {
                return Ok(extent);
            }
        }
    }
    Err(range.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_only_private_anonymous_mappings() {
        let maps = "1000-2000 rw-p 00000000 08:01 77 /bin/a b\n2000-4000 rw-p 00000000 00:00 0\n\
            4000-6000 rw-p 00000000 00:00 0 [heap]\n6000-7000 r--p 00000000 00:00 0\n\
            8000-9000 rw-s 00000000 00:01 5 /dev/zero (deleted)\n9000-a000 rw-p 00000000 00:0f 6 /anon_hugepage (deleted)";
        for (range, expected) in [
            (0x2100..0x2200, Ok(0x2000..0x4000)),
            (0x3000..0x4001, Ok(0x2000..0x6000)),
            (0x9000..0x9001, Ok(0x9000..0xa000)),
            (0x1fff..0x3000, Err(0x1000..0x2000)),
            (0x5000..0x6001, Err(0x6000..0x7000)),
            (0x8000..0x8001, Err(0x8000..0x9000)),
            (0xb000..0xc000, Err(0xb000..0xc000)),
        ] {
            assert_eq!(find_anonymous_mappings(maps, &range), expected);
        }
    }
}
