//! Logs and exit codes.

use std::fmt;
use std::process::ExitCode;
use std::sync::Mutex;

use anyhow::Result;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use crate::formats::guarded;

/// A fault in the flags or settings, as opposed to the data. It exits with 2.
#[derive(Debug)]
pub struct WrongCall(pub String);

impl fmt::Display for WrongCall {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for WrongCall {}

/// Runs a program's work with logs on stderr, and turns its outcome into an exit code.
pub fn run_process(name: &'static str, work: impl FnOnce() -> Result<()>) -> ExitCode {
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .log_internal_errors(false)
        .event_format(Prefixed(name))
        .init();
    super::limits::respect_limits();
    super::allocator::keep_some_freed_memory();
    // A panic is reported as an error, by `guarded`.
    std::panic::set_hook(Box::new(|_| {}));
    let Err(error) = guarded(work) else { return ExitCode::SUCCESS };
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        usage.exit();
    }
    tracing::error!("{error:#}");
    ExitCode::from(if error.is::<WrongCall>() { 2 } else { 1 })
}

/// The target of a warning that is about this machine, and so does not belong in the outputs.
pub const NOT_STORED: &str = "not stored";

static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// The warnings so far, to store with the outputs. Those hold no paths, so each input's becomes its number.
pub(super) fn warnings(inputs: &[String]) -> Vec<String> {
    let mut numbered: Vec<(&String, usize)> = inputs.iter().zip(1..).collect();
    numbered.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
    let plain = |warning: &String| {
        numbered.iter().fold(warning.clone(), |text, (path, number)| text.replace(*path, &format!("input {number}")))
    };
    WARNINGS.lock().map_or(Vec::new(), |warnings| warnings.iter().map(plain).collect())
}

/// Starts each line with the program's name, since a run's stages share one terminal.
struct Prefixed(&'static str);

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for Prefixed {
    fn format_event(&self, context: &FmtContext<'_, S, N>, mut out: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        let severity = match *event.metadata().level() {
            Level::ERROR => "error: ",
            Level::WARN => "warning: ",
            _ => "",
        };
        let mut message = String::new();
        context.format_fields(Writer::new(&mut message), event)?;
        if let (Level::WARN, Ok(mut warnings)) = (*event.metadata().level(), WARNINGS.lock())
            && event.metadata().target() != NOT_STORED
        {
            warnings.push(format!("{}: {message}", self.0));
        }
        writeln!(out, "{}: {severity}{message}", self.0)
    }
}
