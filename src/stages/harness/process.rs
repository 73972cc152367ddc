//! Logs and exit codes.

use std::fmt;
use std::process::ExitCode;
use std::sync::Mutex;

use anyhow::Result;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use crate::formats::{guarded, report_panics_as_errors};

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
pub fn run_process(name: &str, work: &mut dyn FnMut() -> Result<()>) -> ExitCode {
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .log_internal_errors(false)
        .event_format(Prefixed(name.to_owned()))
        .init();
    // For `ps` and `top`, which would show the name of the program that was started last.
    let _ = std::fs::write("/proc/self/comm", name);
    super::limits::respect_limits();
    report_panics_as_errors();
    let Err(error) = guarded(work) else { return ExitCode::SUCCESS };
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        usage.exit();
    }
    tracing::error!("{error:#}");
    ExitCode::from(if error.is::<WrongCall>() { 2 } else { 1 })
}

/// The target of a warning that is about this machine, and so does not belong in the outputs.
pub const NOT_STORED: &str = "not stored";

/// Stands between a program's name and its warning.
pub const WARNING: &str = ": warning: ";

static WARNINGS: Mutex<Vec<String>> = Mutex::new(Vec::new());
static HELD: Mutex<Option<Vec<String>>> = Mutex::new(None);

/// From now on, warnings are kept for [`take_held_warnings`] in place of being printed.
pub fn hold_warnings() {
    HELD.lock().into_iter().for_each(|mut held| *held = Some(Vec::new()));
}

/// The lines that would have been printed.
pub fn take_held_warnings() -> Vec<String> {
    HELD.lock().ok().and_then(|mut held| held.take()).unwrap_or_default()
}

/// The warnings so far, to store with the outputs. Those hold no paths, so each input's becomes its number.
pub fn warnings(inputs: &[String]) -> Vec<String> {
    let mut numbered: Vec<(&String, usize)> = inputs.iter().zip(1..).collect();
    numbered.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
    let plain = |warning: &String| {
        numbered.iter().fold(warning.clone(), |text, (path, number)| text.replace(*path, &format!("input {number}")))
    };
    WARNINGS.lock().map_or(Vec::new(), |warnings| warnings.iter().map(plain).collect())
}

/// Starts each line with the program's name, since a run's stages share one terminal.
struct Prefixed(String);

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for Prefixed {
    fn format_event(&self, context: &FmtContext<'_, S, N>, mut out: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        let severity = match *event.metadata().level() {
            Level::ERROR => ": error: ",
            Level::WARN => WARNING,
            _ => ": ",
        };
        let mut message = String::new();
        context.format_fields(Writer::new(&mut message), event)?;
        if let (Level::WARN, Ok(mut warnings)) = (*event.metadata().level(), WARNINGS.lock())
            && event.metadata().target() != NOT_STORED
        {
            warnings.push(format!("{}: {message}", self.0));
        }
        let line = format!("{}{severity}{message}", self.0);
        if let (WARNING, Ok(Some(held))) = (severity, HELD.lock().as_deref_mut()) {
            held.push(line);
            return Ok(());
        }
        writeln!(out, "{line}")
    }
}
