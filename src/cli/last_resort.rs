//! Ending with what is known so far where the work cannot stop by itself: when an allocation
//! fails, or when one operation, in Z3 or on a huge value, runs on past a limit.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use sennit::explore::Options;
use sennit::logic::{Clock, Doubt};
use sennit::testing::{kill_adapters, was_adapter_awaited};

use super::exit::Exit;
use super::standing;

const POLL: Duration = Duration::from_millis(250);
/// How long work may go past a limit without looking at a clock. A long search has more to tidy
/// up, so it also gets a quarter of its time.
const GRACE: Duration = Duration::from_secs(3);

fn end(reason: &str) -> ! {
    let exit = standing::report(reason);
    kill_adapters();
    quit(exit)
}

/// Runs no exit handlers, since Z3's would free what another thread is still using.
fn quit(exit: Exit) -> ! {
    unsafe extern "C" {
        safe fn _exit(code: std::ffi::c_int) -> !;
    }
    _exit(exit.code().into())
}

/// Does the work, but ends the process if it stays deaf to its time or memory limit.
pub fn guard<T>(options: &Options, work: impl FnOnce() -> T) -> T {
    watch(options, GRACE, Clock::was_any_read, work)
}

/// For several searches in a row, of which a later one may still give Z3 its whole time.
pub fn guard_series<T>(options: &Options, work: impl FnOnce() -> T) -> T {
    watch(options, GRACE.saturating_add(options.solver_timeout), Clock::was_any_read, work)
}

/// For testing, which looks at its time only between steps, and may wait long for a system.
pub fn guard_testing<T>(options: &Options, work: impl FnOnce() -> T) -> T {
    watch(options, GRACE.saturating_add(options.solver_timeout), was_adapter_awaited, work)
}

/// `has_stirred` tells whether the work could have stopped since it was last called.
fn watch<T>(
    options: &Options,
    grace: Duration,
    has_stirred: fn() -> bool,
    work: impl FnOnce() -> T,
) -> T {
    let mut clock = Clock::start(options.time_limit, options.memory_limit, Default::default());
    let (running, done) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        let mut silence = Duration::ZERO;
        while done.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            let (has_stirred, left) = (has_stirred(), clock.remaining());
            // That reading was our own.
            Clock::was_any_read();
            silence = if has_stirred || left.is_ok() { Duration::ZERO } else { silence + POLL };
            let tidying =
                if let Err(Doubt::Time(limit)) = left { limit / 4 } else { Duration::ZERO };
            if let Some(limit) = left.err().filter(|_| silence > grace.saturating_add(tidying)) {
                end(&format!("{limit} inside an operation that cannot be stopped"));
            }
        }
    });
    let outcome = work();
    drop(running);
    outcome
}

/// An allocator that ends the process with a verdict, and not by a signal, when it gets no memory.
pub struct Allocator<A>(pub A);

#[inline]
fn granted(memory: *mut u8) -> *mut u8 {
    if memory.is_null() { out_of_memory() } else { memory }
}

#[cold]
fn out_of_memory() -> ! {
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    if IS_ENDING.swap(true, Ordering::Relaxed) {
        // Another thread is reporting it, unless the report itself got no memory.
        std::thread::sleep(GRACE);
        quit(Exit::Inconclusive);
    }
    end("the system gives no more memory")
}

// SAFETY: each call goes to the inner allocator as it came, and none unwinds.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Allocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { self.0.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { self.0.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { self.0.realloc(memory, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { self.0.dealloc(memory, layout) }
    }
}
