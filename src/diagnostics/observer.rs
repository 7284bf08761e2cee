//! Owns the state of `--check`, `--profile` and `--trace`, and passes each MPI call to them.

use super::calls::{Arguments, CallFrame, Function, Kind};
use super::coll_check::CollChecker;
use super::leaks::LeakTracker;
use super::profile::Profile;
use super::stack;
use super::trace::Trace;
use super::tracker::{self, MessageTracker, Outputs};
use super::waiting::CallWait;
use crate::comm::{Comm, lifecycle};
use crate::os::arch;
use crate::p2p::introspect::{self, WaitReason};
use crate::progress::{self, GetTarget, WaitEvent, request};
use crate::runtime::{LockProtected, lock, process, settings};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

static OBSERVER: LockProtected<Option<Observer>> = LockProtected::new(None);
/// Outside [`OBSERVER`] because the send and receive paths read it.
static IS_TRACKING: AtomicBool = AtomicBool::new(false);

pub struct Observer {
    /// When the observer started, as an instant and in clock ticks.
    start: (Instant, u64),
    /// The calls in progress, of all threads. Callbacks nest them.
    frames: Vec<(CallFrame, CallWait)>,
    /// Whether the program has created a persistent collective or a partitioned request.
    has_opaque_requests: bool,
    pub tracker: MessageTracker,
    pub outputs: Outputs,
    // These three are `None` if their tool is off, and after `MPI_Finalize`.
    pub coll_checker: Option<CollChecker>,
    leaks: Option<LeakTracker>,
    profile: Option<Profile>,
}

/// Whether point-to-point messages are tracked, which `--check` and `--trace` need.
#[inline(always)]
pub fn is_tracking() -> bool {
    IS_TRACKING.load(Relaxed)
}

/// Returns `None` if no tool is enabled. `access` must not wait, because progress may borrow the observer.
#[inline]
pub fn with_observer<R>(access: impl FnOnce(&mut Observer) -> R) -> Option<R> {
    OBSERVER.borrow_mut().as_mut().map(access)
}

/// The cycle counter is cheaper, but trace viewers need a clock that all ranks of a host share.
#[inline]
fn read_clock(is_tracing: bool) -> u64 {
    if is_tracing { arch::get_wall_clock_nanos() } else { arch::read_cycle_counter() }
}

pub fn initialize() {
    let (check, profile, trace) = (settings().check, settings().profile, settings().trace.as_deref());
    if check || profile || trace.is_some() {
        debug!(0, "observing calls: check {check}, profile {profile}, trace {trace:?}");
        IS_TRACKING.store(check || trace.is_some(), Relaxed);
        OBSERVER.replace(Some(Observer {
            start: (Instant::now(), read_clock(trace.is_some())),
            frames: Vec::new(),
            has_opaque_requests: false,
            tracker: MessageTracker::default(),
            outputs: Outputs { findings: Default::default(), trace: trace.map(Trace::new) },
            coll_checker: check.then(Default::default),
            leaks: check.then(Default::default),
            profile: profile.then(|| Profile::new(trace.is_some())),
        }));
        progress::set_wait_observer(profile.then_some(observe_wait));
        lock::disable_fast_path();
    }
}

/// # Safety
/// `raw_args` are the arguments that the program passed to `function`.
#[inline]
pub unsafe fn enter_call(function: &'static Function, raw_args: &[i64]) {
    if OBSERVER.borrow().is_none() {
        return process::set_caller_formatter(stack::format_caller);
    }
    if is_tracking() && settings().check {
        update_script_frames();
    }
    let mut guard = OBSERVER.borrow_mut();
    let Some(Observer { frames, outputs, coll_checker, tracker, profile, has_opaque_requests, .. }) = &mut *guard
    else {
        return;
    };
    // SAFETY: the caller's contract. `leave_call` removes the frame.
    let arguments = unsafe { Arguments::new(function, raw_args) };
    let (bytes, start) = (arguments.count_bytes(), read_clock(outputs.trace.is_some()));
    let mut wait = CallWait::default();
    profile.iter_mut().for_each(|profile| profile.waits.enter_call(&arguments, &mut wait));
    frames.push((CallFrame { thread: arch::thread_id(), arguments, bytes, start }, wait));
    let check = coll_checker.as_mut().and_then(|checker| {
        let info = arguments.info;
        *has_opaque_requests |=
            info.is_persistent && (matches!(info.kind, Kind::Collective(_)) || arguments.get("partitions").is_some());
        if info.is_opaque || *has_opaque_requests && matches!(info.kind, Kind::Start | Kind::UseRequest) {
            tracker.races.assume_synchronization();
        }
        checker.prepare_call(&arguments, &mut tracker.races, &mut outputs.findings)
    });
    drop(guard);
    if let Some(check) = check {
        check.run();
    } else if arguments.info.kind == Kind::Cancel
        // SAFETY: `MPI_Cancel` takes a pointer to a request.
        && let Some(request) = unsafe { arguments.read_element("request", 0) }
        && settings().check
        && let Some(WaitReason::Send(to, _)) = introspect::get_wait_reason(request)
    {
        tracker::report_cancelled_send(to);
    }
}

/// Makes the call sites of this thread include its current Python frames. It may release the library lock.
fn update_script_frames() {
    if let Some(frames) = stack::capture_script_frames() {
        with_observer(|observer| observer.outputs.findings.call_sites.set_script_frames(frames));
    }
}

/// Reports pending `--check` findings before an error handler can abort the job.
pub fn before_error() {
    check_completed_requests();
}

/// Runs the checks that read the buffers of completed requests, which otherwise wait for the end of the call.
pub fn check_completed_requests() {
    if is_tracking() {
        with_observer(Observer::process_events);
    }
}

#[inline]
pub fn leave_call(succeeded: bool) {
    let mut guard = OBSERVER.borrow_mut();
    let Some(observer) = &mut *guard else { return };
    if is_tracking() {
        observer.finish_tracking(succeeded);
    }
    let Some(index) = observer.find_current_frame() else { return };
    let ((frame, mut wait), end) = (observer.frames.remove(index), read_clock(observer.outputs.trace.is_some()));
    if let Some(trace) = &mut observer.outputs.trace {
        trace.record_call(&frame, end);
    }
    if let Some(sample) = observer.profile.as_mut().and_then(|it| it.record_call(&frame, &mut wait, end, succeeded)) {
        drop(guard);
        update_script_frames();
        with_observer(|Observer { profile, outputs, .. }| {
            if let Some(profile) = profile {
                profile.record_sample(outputs.findings.call_sites.capture(), &frame, wait, sample);
            }
        });
    }
}

fn observe_wait(event: WaitEvent, get_target: GetTarget) {
    // A poll from a signal handler may interrupt a borrow.
    if let Ok(mut guard) = OBSERVER.try_borrow_mut()
        && let Some(observer) = &mut *guard
        && let Some((index, profile)) = observer.find_current_frame().zip(observer.profile.as_ref())
    {
        profile.handle_wait_event(&mut observer.frames[index].1, event, get_target);
    }
}

/// Runs the final checks and writes the profile and the trace. Collective over `world`.
pub fn finalize(world: &Comm) {
    let check =
        with_observer(|it| Some(it.coll_checker.as_mut()?.prepare(world, "MPI_Finalize", &mut it.outputs.findings)));
    if let Some(check) = check.flatten() {
        check.run_and_wait_for_all();
    }
    let mut guard = OBSERVER.borrow_mut();
    let Some(observer) = &mut *guard else { return };
    observer.coll_checker = None;
    // An open session may still receive the messages and free the objects.
    if observer.leaks.is_some() && !lifecycle::has_multiple_users() {
        observer.process_events();
        observer.tracker.report_unreceived(&mut observer.outputs);
        observer.leaks.take().unwrap_or_default().report(&observer.tracker, &mut observer.outputs.findings);
    }
    observer.leaks = None;
    let (profile, trace) = (observer.profile.take(), observer.outputs.trace.take());
    let (start_instant, start_tick) = observer.start;
    drop(guard);
    if let Some(profile) = profile {
        profile.print_report(world, start_instant.elapsed(), read_clock(trace.is_some()).saturating_sub(start_tick));
    }
    if let Some(trace) = trace {
        trace.write(world, start_tick);
    }
}

impl Observer {
    fn find_current_frame(&self) -> Option<usize> {
        self.frames.iter().rposition(|(frame, _)| frame.thread == arch::thread_id())
    }

    /// Returns the arguments of this thread's innermost call.
    pub fn get_current_arguments(&self) -> Option<Arguments> {
        self.find_current_frame().map(|index| self.frames[index].0.arguments)
    }

    /// Processes the signature notes that have arrived, and the tracked requests that have completed or been freed.
    pub fn process_events(&mut self) {
        let outcomes = request::take_outcomes();
        if let Some(leaks) = &mut self.leaks {
            outcomes.iter().for_each(|&(request, _)| leaks.remove_request(request));
        }
        self.tracker.process_outcomes(outcomes, &mut self.outputs);
    }

    #[inline(never)]
    fn finish_tracking(&mut self, succeeded: bool) {
        self.process_events();
        let Some(arguments) = self.get_current_arguments().filter(|_| succeeded) else { return };
        if arguments.info.kind == Kind::GetStatus {
            arguments.iter_requests().for_each(|request| self.tracker.release_if_complete(request));
        }
        if let Some(leaks) = &mut self.leaks {
            leaks.record_call(&arguments, &mut self.outputs.findings);
        }
    }
}
