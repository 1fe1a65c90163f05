//! Why a question went unanswered, and the clock that ends a search.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{Resource, getrlimit};
use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

use super::{Atom, Names};
use crate::model::{Limits, Memory};

/// A reason for an inconclusive verdict.
#[derive(Clone, Debug)]
pub enum Doubt {
    Time(Duration),
    Memory(u64),
    /// The search can hold no more, for this reason.
    Exhausted(String),
    Interrupt,
    /// Z3 could not say whether the atoms can all hold, for this reason.
    Solver(Vec<Atom>, String, Names),
    Other(String),
}

impl Doubt {
    /// Whether the rest of the search is off too.
    pub fn is_final(&self) -> bool {
        !matches!(self, Doubt::Solver(..) | Doubt::Other(_))
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Doubt::Time(limit) => {
                write!(f, "the time limit of {} was reached", humantime::format_duration(*limit))
            }
            Doubt::Memory(limit) => {
                write!(f, "the memory limit of {} MiB was reached", limit >> 20)
            }
            Doubt::Interrupt => f.write_str("interrupted"),
            Doubt::Solver(atoms, reason, names) => {
                let question = names.conjunction(atoms);
                write!(f, "Z3 answered unknown ({reason}) when asked whether `{question}` can hold")
            }
            Doubt::Exhausted(reason) | Doubt::Other(reason) => f.write_str(reason),
        }
    }
}

/// How often to look at the memory in use, which takes a system call or two.
const MEMORY_INTERVAL: Duration = Duration::from_millis(20);

static WAS_READ: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Debug)]
pub struct Clock {
    started: Instant,
    limit: Option<Duration>,
    pub(super) interrupt: Arc<AtomicBool>,
    memory: Memory,
    memory_due: Duration,
}

impl Clock {
    pub fn start(limit: Option<Duration>, memory: Memory, interrupt: Arc<AtomicBool>) -> Clock {
        Clock { started: Instant::now(), limit, interrupt, memory, memory_due: MEMORY_INTERVAL }
    }

    pub fn within(limits: &Limits) -> Clock {
        Clock::start(limits.time, limits.memory, limits.interrupt.clone())
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Whether any clock has been asked about its limits since the last call. Work that does not
    /// ask cannot stop.
    pub fn was_any_read() -> bool {
        WAS_READ.swap(false, Ordering::Relaxed)
    }

    /// The time that is left, unless a limit has been reached.
    pub fn remaining(&mut self) -> Result<Duration, Doubt> {
        note_reading();
        if self.interrupt.load(Ordering::Relaxed) {
            return Err(Doubt::Interrupt);
        }
        let elapsed = self.elapsed();
        if elapsed > self.memory_due {
            self.reserve(0)?;
            self.memory_due = elapsed + MEMORY_INTERVAL;
        }
        let Some(limit) = self.limit else { return Ok(Duration::MAX) };
        limit.checked_sub(elapsed).ok_or(Doubt::Time(limit))
    }

    /// Whether the process may grow by so many bytes.
    pub fn reserve(&mut self, bytes: u64) -> Result<(), Doubt> {
        note_reading();
        if self.memory == Memory::Unlimited {
            return Ok(());
        }
        let (Ok(mut system), Ok(pid)) = (System::new(), sysinfo::get_current_pid()) else {
            return Ok(());
        };
        let only_memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, only_memory);
        let used = system.process(pid).map_or(0, Process::memory);
        if self.memory == Memory::Automatic {
            system.refresh_memory();
            let allowed = system
                .cgroup_limits()
                .map_or(u64::MAX, |group| group.total_memory.saturating_sub(group.rss));
            let limit = used + system.available_memory().min(allowed) / 4 * 3;
            // Stacks and the allocator's reserves take much of a capped address space.
            let mappable = getrlimit(Resource::As).current.map_or(u64::MAX, |cap| cap / 2);
            self.memory = Memory::Bytes(limit.min(mappable));
        }
        match self.memory {
            Memory::Bytes(limit) if used + bytes > limit => Err(Doubt::Memory(limit)),
            _ => Ok(()),
        }
    }
}

fn note_reading() {
    // Threads that only read the flag share its cache line.
    if !WAS_READ.load(Ordering::Relaxed) {
        WAS_READ.store(true, Ordering::Relaxed);
    }
}

impl Default for Clock {
    /// A clock that never runs out.
    fn default() -> Clock {
        Clock::start(None, Memory::Unlimited, Arc::default())
    }
}
