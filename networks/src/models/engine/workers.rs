//! Keeps the worker threads awake during training.
//!
//! A step has dozens of parallel sections of under a millisecond. Between them rayon's workers go
//! to sleep, and waking one takes about as long as its share of the next section.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The workers look for work without sleeping until this is dropped.
pub struct Awake(Arc<AtomicBool>);

impl Awake {
    pub(super) fn new(needed: bool) -> Self {
        let (flag, caller) = (Arc::new(AtomicBool::new(needed)), rayon::current_thread_index());
        let awake = flag.clone();
        rayon::spawn_broadcast(move |worker| {
            while Some(worker.index()) != caller && awake.load(Ordering::Relaxed) {
                if rayon::yield_now() != Some(rayon::Yield::Executed) {
                    std::thread::yield_now();
                }
            }
        });
        Self(flag)
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Relaxed);
    }
}
