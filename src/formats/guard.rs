//! Names the file in any error, also where a library gives up on a damaged one by panicking.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use anyhow::{Context, Result};

/// A panic, as an error.
#[derive(Debug)]
pub struct Fault(pub String);

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "an unforeseen fault ({}); if no input is damaged, please report it", self.0)
    }
}

impl std::error::Error for Fault {}

pub fn guarded<T>(action: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(action)).unwrap_or_else(|cause| {
        let message = cause.downcast_ref::<&str>().copied().or(cause.downcast_ref::<String>().map(String::as_str));
        Err(Fault(message.unwrap_or("of no known cause").to_owned()).into())
    })
}

/// Runs `action`, and puts the file's name before any error.
pub fn in_file<T>(path: &Path, action: impl FnOnce() -> Result<T>) -> Result<T> {
    guarded(action).with_context(|| path.display().to_string())
}
