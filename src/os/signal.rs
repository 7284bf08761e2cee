//! Signal masks and handlers. These go through libc, which reserves some signals for itself.

use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous};
use rustix::process::Signal;
use std::ffi::c_int;
use std::ptr::null_mut;

pub struct SignalSet(pub libc::sigset_t);

impl SignalSet {
    pub fn new(signals: impl IntoIterator<Item = Signal>) -> Self {
        // SAFETY: an all-zero `sigset_t` is the empty set, and the calls modify only `set`.
        unsafe {
            let mut set = std::mem::zeroed();
            signals.into_iter().for_each(|signal| _ = libc::sigaddset(&mut set, signal.as_raw()));
            Self(set)
        }
    }

    fn all_except(signal: Option<Signal>) -> Self {
        let mut set = Self::new([]);
        // SAFETY: the calls modify only `set`.
        unsafe {
            libc::sigfillset(&mut set.0);
            signal.map(|signal| libc::sigdelset(&mut set.0, signal.as_raw()));
        }
        set
    }

    /// Adds the set to the calling thread's mask, and returns the previous mask.
    pub fn block(&self) -> Self {
        self.update_mask(libc::SIG_BLOCK)
    }

    pub fn unblock(&self) {
        self.update_mask(libc::SIG_UNBLOCK);
    }

    /// Replaces the calling thread's mask, and returns the previous mask.
    pub fn set_mask(&self) -> Self {
        self.update_mask(libc::SIG_SETMASK)
    }

    fn update_mask(&self, operation: c_int) -> Self {
        let mut previous = Self::new([]);
        // SAFETY: both sets are initialized.
        unsafe { libc::pthread_sigmask(operation, &self.0, &mut previous.0) };
        previous
    }
}

pub fn format_signal(number: i32) -> String {
    /// From signal 1 on. x86-64 and AArch64 use the same numbers.
    const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP \
                         TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";
    let entry = NAMES.split(' ').zip(1..).find(|entry| entry.1 == number);
    entry.map_or_else(|| format!("signal {number}"), |(name, _)| format!("SIG{name}"))
}

pub fn get_action(signal: c_int) -> libc::sigaction {
    // SAFETY: zero is the default action, and a null new action only reads the current one.
    unsafe {
        let mut action = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action
    }
}

pub fn set_action(signal: c_int, handler: libc::sighandler_t, flags: c_int) {
    // SAFETY: zero is the default for every field.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (handler, flags);
        libc::sigaction(signal, &action, null_mut());
    }
}

pub fn has_handler(signal: c_int) -> bool {
    ![libc::SIG_DFL, libc::SIG_IGN].contains(&get_action(signal).sa_sigaction)
}

/// Whether the calling thread blocks a signal that has a handler, as it does while it runs that handler.
pub fn may_be_in_signal_handler() -> bool {
    let blocked = SignalSet::new([]).block();
    // SAFETY: the set is initialized.
    (1..=libc::SIGRTMAX()).any(|signal| unsafe { libc::sigismember(&blocked.0, signal) } == 1 && has_handler(signal))
}

fn get_alternate_stack() -> libc::stack_t {
    let mut stack = libc::stack_t { ss_sp: null_mut(), ss_flags: 0, ss_size: 0 };
    // SAFETY: the call writes only `stack`.
    unsafe { libc::sigaltstack(std::ptr::null(), &mut stack) };
    stack
}

/// Returns `None` unless the caller runs on an alternate signal stack.
pub fn get_active_alternate_stack_len() -> Option<usize> {
    Some(get_alternate_stack()).filter(|stack| stack.ss_flags & libc::SS_ONSTACK != 0).map(|stack| stack.ss_size)
}

/// Gives the calling thread a signal stack of `len` bytes, unless it has one. The stack is never freed.
pub fn ensure_alternate_stack(len: usize) {
    let (protection, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::STACK);
    // SAFETY: the kernel selects an unused address, and the stack stays mapped.
    unsafe {
        if get_alternate_stack().ss_flags & libc::SS_DISABLE != 0
            && let Ok(start) = mmap_anonymous(null_mut(), len, protection, flags)
        {
            libc::sigaltstack(&libc::stack_t { ss_sp: start, ss_flags: 0, ss_size: len }, null_mut());
        }
    }
}

/// If the fault at `address` was a call through an invalid function pointer, runs `operation` with `context` moved back
/// to the call instruction, from which the stack can be unwound. Otherwise it only runs `operation`.
pub fn with_failed_call_undone(context: &mut libc::ucontext_t, address: usize, operation: fn()) {
    let (original, registers) = (context.uc_mcontext, &mut context.uc_mcontext);
    cfg_select! {
        target_arch = "x86_64" => {
            let [pc, sp] = [libc::REG_RIP, libc::REG_RSP].map(|index| index as usize);
            if registers.gregs[pc] as usize == address {
                // SAFETY: the call has pushed its return address. The caller handles a fault.
                registers.gregs[pc] = unsafe { (registers.gregs[sp] as *const i64).read_volatile() }.wrapping_sub(1);
                registers.gregs[sp] += 8;
            }
        }
        target_arch = "aarch64" => {
            if registers.pc as usize == address {
                registers.pc = registers.regs[30].wrapping_sub(4);
            }
        }
    }
    // The unwinder reads `context` from the signal frame.
    std::hint::black_box(&raw mut *context);
    operation();
    context.uc_mcontext = original;
}

/// Threads that `operation` creates inherit a mask that blocks every signal.
pub fn with_signals_blocked<T>(operation: impl FnOnce() -> T) -> T {
    let previous = SignalSet::all_except(None).set_mask();
    let result = operation();
    previous.set_mask();
    result
}

/// Reverts the changes that `operation` makes to the actions of the standard signals.
pub fn with_signal_actions_preserved<T>(operation: impl FnOnce() -> T) -> T {
    let actions = Vec::from_iter((1..=libc::SIGSYS).map(|signal| (signal, get_action(signal))));
    let result = operation();
    for (signal, action) in actions {
        if get_action(signal).sa_sigaction != action.sa_sigaction {
            // SAFETY: the action was installed before.
            unsafe { libc::sigaction(signal, &action, null_mut()) };
        }
    }
    result
}

/// Calls `handler` on the calling thread once a second, through `signal`, and blocks all other signals. The handler
/// may be nested, and interrupted system calls fail with `EINTR`.
pub fn start_interval_timer(signal: Signal, handler: extern "C" fn(c_int)) {
    set_action(signal.as_raw(), handler as usize, libc::SA_NODEFER);
    SignalSet::all_except(Some(signal)).set_mask();
    // SAFETY: zero is the default for every field of these structures, and they outlive the calls.
    unsafe {
        let mut event: libc::sigevent = std::mem::zeroed();
        (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, signal.as_raw());
        event.sigev_notify_thread_id = rustix::thread::gettid().as_raw_pid();
        let (mut timer, period) = (null_mut(), libc::timespec { tv_sec: 1, tv_nsec: 0 });
        if libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer) == 0 {
            libc::timer_settime(timer, 0, &libc::itimerspec { it_interval: period, it_value: period }, null_mut());
        }
    }
}
