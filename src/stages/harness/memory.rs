//! Running under a cluster's memory limits.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

/// The system's allocator, but running out ends the program with advice and exit code 1, not an abort.
struct Explaining;

#[global_allocator]
static ALLOCATOR: Explaining = Explaining;

fn checked(memory: *mut u8) -> *mut u8 {
    const ADVICE: &str = "error: out of memory; raise the job's limit (`ulimit -v`, or the scheduler's), or check that no input is damaged\n";
    if memory.is_null() {
        // SAFETY: the text is valid for its length. Neither call allocates.
        unsafe {
            libc::write(2, ADVICE.as_ptr().cast(), ADVICE.len());
            libc::_exit(1);
        }
    }
    memory
}

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Explaining {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}

/// The bytes of address space that `ulimit -v` allows.
fn address_limit() -> Option<u64> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the call only fills in `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    Some(limit.rlim_cur).filter(|&bytes| bytes != libc::RLIM_INFINITY)
}

pub fn respect_limits() {
    // SAFETY: a write past `ulimit -f` then fails like one to a full disk, in place of killing the process.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    // glibc reserves 64 MB of address space for each thread's heap.
    #[cfg(target_env = "gnu")]
    if address_limit().is_some() {
        // SAFETY: the call only sets one of the allocator's options.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 2) };
    }
}
