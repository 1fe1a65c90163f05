//! Lines on a pipe or socket, with deadlines and without a thread.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use serde_json::Value as Json;

pub const MOST_LINE_MIB: usize = 16;
/// How long a wait goes without looking at the interrupt flag.
const SLICE: Duration = Duration::from_millis(20);

static WAS_AWAITED: AtomicBool = AtomicBool::new(false);

/// Whether anything has waited for an adapter since the last call.
pub fn was_adapter_awaited() -> bool {
    WAS_AWAITED.swap(false, Ordering::Relaxed)
}

/// When to stop waiting.
#[derive(Clone, Copy)]
pub struct Patience<'a> {
    pub deadline: Option<Instant>,
    pub interrupt: &'a AtomicBool,
}

impl<'a> Patience<'a> {
    pub fn of(time: Duration, interrupt: &'a AtomicBool) -> Patience<'a> {
        Patience { deadline: Instant::now().checked_add(time), interrupt }
    }

    /// Waits until a file is ready. The error is `TimedOut` or `Interrupted` if patience ran out.
    fn wait(&self, file: impl AsFd, flags: PollFlags) -> io::Result<()> {
        loop {
            WAS_AWAITED.store(true, Ordering::Relaxed);
            if self.interrupt.load(Ordering::Relaxed) {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let left =
                self.deadline.map_or(SLICE, |end| end.saturating_duration_since(Instant::now()));
            let slice = Timespec { tv_sec: 0, tv_nsec: left.min(SLICE).subsec_nanos().into() };
            match poll(&mut [PollFd::new(&file, flags)], Some(&slice)) {
                Ok(0) if left.is_zero() => return Err(io::ErrorKind::TimedOut.into()),
                Ok(0) | Err(Errno::INTR) => {}
                ready => return Ok(ready.map(drop)?),
            }
        }
    }
}

pub struct Lines {
    source: OwnedFd,
    buffer: Vec<u8>,
    /// Where the next line begins, and how far there is no line end after that.
    start: usize,
    scanned: usize,
}

impl Lines {
    pub fn new(source: OwnedFd) -> Lines {
        Lines { source, buffer: Vec::new(), start: 0, scanned: 0 }
    }

    /// What has been read but not handed out.
    pub fn pending(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// Whether `next` would give something, or the end, within this patience.
    pub fn is_ready(&self, patience: Patience) -> bool {
        !self.pending().is_empty()
            || !patience
                .wait(&self.source, PollFlags::IN)
                .is_err_and(|e| e.kind() == io::ErrorKind::TimedOut)
    }

    /// The next line, trimmed, or `None` at the end. One that is too long is `FileTooLarge`.
    pub fn next(&mut self, patience: Patience) -> io::Result<Option<&[u8]>> {
        let end = loop {
            if let Some(at) = self.buffer[self.scanned..].iter().position(|byte| *byte == b'\n') {
                break self.scanned + at + 1;
            }
            self.buffer.drain(..std::mem::take(&mut self.start));
            self.scanned = self.buffer.len();
            if self.scanned > MOST_LINE_MIB << 20 {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            patience.wait(&self.source, PollFlags::IN)?;
            self.buffer.reserve(1 << 14);
            match rustix::io::read(&self.source, spare_capacity(&mut self.buffer)) {
                Ok(0) | Err(Errno::CONNRESET) if self.scanned == 0 => return Ok(None),
                Ok(0) => break self.scanned,
                Ok(_) | Err(Errno::AGAIN | Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
        };
        let line = &self.buffer[std::mem::replace(&mut self.start, end)..end];
        self.scanned = end;
        Ok(Some(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()))
    }
}

/// Writes all the bytes to a file that may not block.
pub fn write(file: &OwnedFd, mut bytes: &[u8], patience: Patience) -> io::Result<()> {
    while !bytes.is_empty() {
        match rustix::io::write(file, bytes) {
            Ok(written) => bytes = &bytes[written..],
            Err(Errno::AGAIN | Errno::INTR) => patience.wait(file, PollFlags::OUT)?,
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// Adds a line of the protocol: the fields of an object, after its `op`.
pub fn push_message(out: &mut Vec<u8>, op: &str, fields: &Json) {
    out.extend([r#"{"op":""#, op, "\""].into_iter().flat_map(str::bytes));
    let opening = out.len();
    match fields {
        Json::Null => out.push(b'}'),
        _ => {
            serde_json::to_writer(&mut *out, fields).expect("JSON can be written to memory");
            out[opening] = b',';
        }
    }
    out.push(b'\n');
}
