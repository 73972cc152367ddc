//! Names the file in any error, also where a library gives up on a damaged one by panicking.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Mutex;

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

/// The latest panic's place in the source. It may have been on another thread than the one that reports it.
static PLACE: Mutex<String> = Mutex::new(String::new());

/// Leaves the reporting to [`guarded`].
pub fn report_panics_as_errors() {
    std::panic::set_hook(Box::new(|panic| {
        if let (Some(location), Ok(mut place)) = (panic.location(), PLACE.lock()) {
            *place = format!(", at {location}");
        }
    }));
}

pub fn guarded<T>(action: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(action)).unwrap_or_else(|cause| {
        let message = cause.downcast_ref::<&str>().copied().or(cause.downcast_ref::<String>().map(String::as_str));
        let place = PLACE.lock().map_or(String::new(), |place| place.clone());
        Err(Fault(format!("{}{place}", message.unwrap_or("of no known cause"))).into())
    })
}

/// Runs `action`, and puts the file's name before any error.
pub fn in_file<T>(path: &Path, action: impl FnOnce() -> Result<T>) -> Result<T> {
    guarded(action).with_context(|| path.display().to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_keeps_its_message_and_its_place() {
        let usual = std::panic::take_hook();
        report_panics_as_errors();
        let error = guarded::<()>(|| panic!("no such row")).unwrap_err().to_string();
        std::panic::set_hook(usual);
        assert!(error.contains("no such row, at src/formats/guard.rs:"), "{error}");
    }
}
