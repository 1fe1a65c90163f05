//! An adapter's process and all that it starts, none of which may outlive us.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

/// How long an adapter has to end by itself once its input has, and then after `SIGTERM`.
const GRACE: Duration = Duration::from_secs(1);
const LAST_GRACE: Duration = Duration::from_millis(100);

/// The process groups of the adapters that are running.
fn groups() -> MutexGuard<'static, Vec<Pid>> {
    static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());
    GROUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Kills every adapter that this process has started, for an exit that drops nothing.
pub fn kill_adapters() {
    let groups = groups();
    for &group in groups.iter() {
        let _ = kill_process_group(group, Signal::KILL);
    }
    // No thread may start another before the exit.
    std::mem::forget(groups);
}

/// A child that leads a process group.
pub struct Process(Child);

impl Process {
    pub fn spawn(command: &mut Command) -> io::Result<Process> {
        let mut groups = groups();
        let child = command.process_group(0).spawn()?;
        groups.push(Pid::from_child(&child));
        Ok(Process(child))
    }

    /// How it ends, if it does so soon.
    pub fn status(&mut self) -> Option<ExitStatus> {
        wait_until(GRACE, || self.has_ended());
        self.0.try_wait().ok().flatten()
    }

    fn has_ended(&mut self) -> bool {
        !matches!(self.0.try_wait(), Ok(None))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let group = Pid::from_child(&self.0);
        wait_until(GRACE, || self.has_ended());
        // A signal fails when the group is empty, which is what we want.
        let _ = kill_process_group(group, Signal::TERM);
        wait_until(LAST_GRACE, || self.has_ended() && test_kill_process_group(group).is_err());
        let _ = kill_process_group(group, Signal::KILL);
        groups().retain(|other| *other != group);
        let _ = self.0.wait();
    }
}

fn wait_until(time: Duration, mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() && started.elapsed() < time {
        std::thread::sleep(Duration::from_millis(1));
    }
}
