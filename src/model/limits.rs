//! What ends a computation that has no search around it, such as that of a constant.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Limits {
    pub time: Option<Duration>,
    pub memory: Memory,
    pub interrupt: Arc<AtomicBool>,
}

/// How much memory the process may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Memory {
    /// Three quarters of what is free.
    #[default]
    Automatic,
    /// At most so many bytes.
    Bytes(u64),
    /// Any amount.
    Unlimited,
}
