//! Reports the backtrace of a rank that a fault or `abort` terminates.
//!
//! The process may be corrupt, so the report has separate steps and its own heap. A step that faults or hangs is
//! abandoned for the next. The process then receives the original signal, with its default action.

use super::{findings, python, stack};
use crate::os::signal::{self, SignalSet};
use crate::os::{allocator, arch};
use crate::report::{Crash, Frame, RankReport, Symbolizer};
use crate::runtime::{lock, process, settings};
use rustix::process::Signal;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicUsize};

const SIGNALS: [Signal; 5] = [Signal::SEGV, Signal::BUS, Signal::FPE, Signal::ILL, Signal::ABORT];
const MAX_FRAMES: usize = 256;
/// Reporting a stack overflow needs another stack. Its pages are touched only by a handler.
const SIGNAL_STACK_BYTES: usize = 1 << 20;
/// A report would overflow a smaller signal stack of the program.
const MIN_STACK_BYTES: usize = 128 << 10;
const MAX_CHAINED_CALLS: usize = 1000;
/// Each step, with its timeout in seconds. The last may read the debug information of a large program.
const STEPS: [(fn(), i32); 3] = [(unwind_stack, 3), (read_script_frames, 2), (send_report, 30)];

struct Fault {
    signal: c_int,
    address: Option<u64>,
}

static CRASHING_THREAD: AtomicUsize = AtomicUsize::new(0);
static CHAINED_CALL_COUNT: AtomicUsize = AtomicUsize::new(0);
static NEXT_STEP: AtomicUsize = AtomicUsize::new(0);
static REMAINING_SECONDS: AtomicI32 = AtomicI32::new(0);

// The results of the steps. An abandoned step keeps what it has stored.
static FAULT: OnceLock<Fault> = OnceLock::new();
static ADDRESSES: [AtomicUsize; MAX_FRAMES] = [const { AtomicUsize::new(0) }; _];
static SCRIPT_FRAMES: OnceLock<Vec<Frame>> = OnceLock::new();

/// Handles the signals whose action is the default one.
pub fn install_handlers() {
    if !settings().backtrace {
        return;
    }
    // `dlsym` may call `malloc`, so the handler must not be the first to look for an interpreter.
    python::get_interpreter_address();
    for signal in
        SIGNALS.into_iter().filter(|&signal| signal::get_action(signal.as_raw()).sa_sigaction == libc::SIG_DFL)
    {
        if signal == Signal::SEGV {
            signal::ensure_alternate_stack(SIGNAL_STACK_BYTES);
        }
        let stack_flag = if signal == Signal::SEGV { libc::SA_ONSTACK } else { 0 };
        signal::set_action(signal.as_raw(), get_handler(), libc::SA_SIGINFO | stack_flag);
    }
}

/// Runs in `exit`, and in `dlclose`, which unmaps the handler.
#[used]
#[unsafe(link_section = ".fini_array")]
static REMOVE_AT_UNLOAD: extern "C" fn() = remove_handlers;

extern "C" fn remove_handlers() {
    // `exit` must not replace the status of a crash that another thread is reporting.
    if ![0, arch::thread_id()].contains(&CRASHING_THREAD.load(SeqCst)) && !process::is_forked_child() {
        wait_for_termination();
    }
    let installed =
        SIGNALS.into_iter().map(Signal::as_raw).filter(|&it| signal::get_action(it).sa_sigaction == get_handler());
    installed.for_each(|signal| signal::set_action(signal, libc::SIG_DFL, 0));
}

fn get_handler() -> usize {
    handle_signal as *const () as usize
}

extern "C" fn handle_signal(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // A program may call this handler from its own, or reinstall it with `signal`, and pass no valid `info`.
    let action = signal::get_action(signal);
    // That handler decides what follows, unless it only keeps returning to the faulting instruction.
    if action.sa_sigaction != get_handler() && CHAINED_CALL_COUNT.fetch_add(1, SeqCst) < MAX_CHAINED_CALLS {
        return;
    }
    let has_info = action.sa_sigaction == get_handler() && action.sa_flags & libc::SA_SIGINFO != 0;
    // SAFETY: the kernel has passed `info`. A positive code means that an instruction raised the signal.
    let address = unsafe { (has_info && (*info).si_code > 0).then(|| (*info).si_addr().addr()) };
    if !process::is_forked_child() && signal::get_active_alternate_stack_len().is_none_or(|len| len >= MIN_STACK_BYTES)
    {
        match CRASHING_THREAD.compare_exchange(0, arch::thread_id(), SeqCst, SeqCst) {
            Ok(_) => {}
            Err(thread) if thread == arch::thread_id() => abandon_step(),
            Err(_) => wait_for_termination(),
        }
        let is_access = [libc::SIGSEGV, libc::SIGBUS].contains(&signal);
        FAULT.get_or_init(|| Fault { signal, address: address.filter(|_| is_access).map(|address| address as u64) });
        allocator::switch_to_emergency_heap();
        signal::start_interval_timer(process::TIMER_SIGNAL, handle_tick);
        // SAFETY: the kernel has passed `context`.
        match unsafe { context.cast::<libc::ucontext_t>().as_mut() }.zip(address.filter(|_| is_access)) {
            Some((context, address)) => signal::with_failed_call_undone(context, address, run_steps),
            None => run_steps(),
        }
    }
    signal::set_action(signal, libc::SIG_DFL, 0);
    // The pending signal arrives after the return, so a core dump has no trace of this handler. The instruction might
    // not fault again, because the report has mapped memory.
    SignalSet::new(SIGNALS).block();
    let (process_id, thread_id) = (std::process::id(), rustix::thread::gettid().as_raw_pid());
    // SAFETY: the kernel has passed `info`.
    unsafe {
        if !has_info || libc::syscall(libc::SYS_rt_tgsigqueueinfo, process_id, thread_id, signal, info) != 0 {
            libc::raise(signal);
        }
    }
}

/// The crashing thread terminates the process after its report.
fn wait_for_termination() -> ! {
    loop {
        std::thread::sleep(std::time::Duration::MAX);
    }
}

extern "C" fn handle_tick(_signal: c_int) {
    if REMAINING_SECONDS.fetch_sub(1, SeqCst) <= 1 {
        abandon_step();
    }
}

fn run_steps() {
    SignalSet::new(SIGNALS).unblock();
    while let Some(&(run_step, timeout_seconds)) = STEPS.get(NEXT_STEP.fetch_add(1, SeqCst)) {
        REMAINING_SECONDS.store(timeout_seconds, SeqCst);
        run_step();
    }
}

/// Runs the remaining steps in a nested handler, which cannot return.
fn abandon_step() -> ! {
    run_steps();
    let signal = FAULT.get().map_or(libc::SIGABRT, |fault| fault.signal);
    signal::set_action(signal, libc::SIG_DFL, 0);
    // SAFETY: no preconditions.
    unsafe {
        libc::raise(signal);
        libc::_exit(128 + signal)
    }
}

fn unwind_stack() {
    let (mut slots, mut has_left_handler) = (ADDRESSES.iter(), false);
    stack::walk_stack(&mut |address, is_interrupted| {
        has_left_handler |= is_interrupted;
        !has_left_handler || slots.next().map(|slot| slot.store(address, SeqCst)).is_some()
    });
}

fn read_script_frames() {
    let _ = SCRIPT_FRAMES.set(python::list_frames(true));
}

fn send_report() {
    let Some(&Fault { signal, address }) = FAULT.get() else { return };
    let addresses = ADDRESSES.iter().map(|slot| slot.load(SeqCst)).take_while(|&address| address != 0);
    let frames = stack::resolve_frames(&Vec::from_iter(addresses), SCRIPT_FRAMES.get().map_or(&[], Vec::as_slice));
    let call = lock::get_current_call().unwrap_or("an MPI call").into();
    let crash = Crash { signal, address, call, frames };
    if !findings::send_report(&RankReport::Crash(crash.clone())) {
        process::print_message(format_args!("{}", crash.format(&Symbolizer::default())));
    }
}
