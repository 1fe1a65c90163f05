//! Ctrl-C: the first asks the work to stop and report, the second ends the process.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use super::exit::Exit;

/// The flag that Ctrl-C sets. Until it is first asked for, Ctrl-C ends the process as usual.
pub fn flag() -> Arc<AtomicBool> {
    static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
        let handler = || {
            if FLAG.swap(true, Ordering::Relaxed) {
                sennit::testing::kill_adapters();
                std::process::exit(Exit::Inconclusive.code().into());
            }
        };
        ctrlc::set_handler(handler).expect("nothing else handles Ctrl-C");
        Arc::default()
    });
    FLAG.clone()
}
