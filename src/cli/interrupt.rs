//! Ctrl-C: the first asks the work to stop and report, the second ends the process.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Once};

use super::exit::Exit;

/// Nothing sets it before the first call of [`flag`].
pub static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// The flag that Ctrl-C sets. Until it is first asked for, Ctrl-C ends the process as usual.
pub fn flag() -> Arc<AtomicBool> {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| {
        // The work may set the flag too, in order to stop its threads.
        let mut was_pressed = false;
        let handler = move || {
            FLAG.store(true, Ordering::Relaxed);
            if std::mem::replace(&mut was_pressed, true) {
                sennit::testing::kill_adapters();
                std::process::exit(Exit::Inconclusive.code().into());
            }
        };
        ctrlc::set_handler(handler).expect("nothing else handles Ctrl-C");
    });
    FLAG.clone()
}
