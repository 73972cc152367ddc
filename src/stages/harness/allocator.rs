//! The binaries' allocator: the system's, with large pages for large arrays, and advice where it runs out.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

use super::limits::address_limit;

/// The memory of smaller arrays is reused, and that of these is mapped afresh.
const LARGE_ARRAY: usize = 1 << 25;
const PAGE: usize = 4096;

pub struct Allocator;

/// By default glibc hands freed arrays back at once, and every page of the next one must be faulted in again.
pub fn tune() {
    #[cfg(target_env = "gnu")]
    // SAFETY: these calls only set the allocator's options.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE_ARRAY as i32);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 * LARGE_ARRAY as i32);
        // glibc reserves 64 MB of address space for each thread's heap.
        if address_limit().is_some() {
            libc::mallopt(libc::M_ARENA_MAX, 2);
        }
    }
}

/// For training a network, whose every step frees and allocates the same large arrays.
pub fn keep_all_freed_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: these calls only set the allocator's options.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
    }
}

/// Running out ends the program with exit code 1, not an abort.
fn checked(memory: *mut u8, size: usize) -> *mut u8 {
    const ADVICE: &str = "error: out of memory; raise the job's limit (`ulimit -v`, or the scheduler's), or check that no input is damaged\n";
    if memory.is_null() {
        // SAFETY: the text is valid for its length. Neither call allocates.
        unsafe {
            libc::write(2, ADVICE.as_ptr().cast(), ADVICE.len());
            libc::_exit(1);
        }
    }
    // Large pages take fewer faults to fill.
    if size >= LARGE_ARRAY {
        let lead = memory as usize % PAGE;
        // SAFETY: the advice changes no content, and may fail. It covers the whole mapping, which can then still be resized.
        unsafe {
            libc::madvise(
                memory.wrapping_sub(lead).cast(),
                lead + libc::malloc_usable_size(memory.cast()),
                libc::MADV_HUGEPAGE,
            )
        };
    }
    memory
}

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { System.realloc(memory, layout, size) }, size)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}
