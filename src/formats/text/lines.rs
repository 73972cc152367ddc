//! Parses a large text file on all threads, in no particular order, in bounded memory.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, anyhow, bail, ensure};
use memchr::{memchr, memchr_iter, memrchr};

use super::pieces::Pieces;
use crate::formats::limits::LONGEST_LINE;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub const LONE_CR: &str = "the lines end in CR alone; convert them, for example with `tr '\\r' '\\n'`";

/// A fault at a byte offset of the text that a parser was given.
pub struct LineError {
    pub offset: usize,
    pub message: String,
}

/// What a piece leaves for later: its partial first and last lines, and how its whole lines fared.
struct Ends {
    head: Vec<u8>,
    tail: Vec<u8>,
    whole_lines: usize,
    /// The tabs on the last whole line.
    tabs: usize,
    /// The line, counted from 0 among the whole lines.
    fault: Option<(usize, String)>,
}

/// Gives every line to `parse`, in batches of whole lines that end in a newline, with a state per thread.
/// Of several faults, the one on the earliest line is reported.
pub fn parse_in_parallel<State: Send>(
    path: &Path,
    new_state: impl Fn() -> State + Sync,
    parse: impl Fn(&mut State, &[u8]) -> Result<(), LineError> + Sync,
) -> Result<Vec<State>> {
    let source = Mutex::new((Pieces::open(path)?, 0usize));
    let failed = AtomicBool::new(false);
    let next_piece = || {
        let mut source = source.lock().map_err(|_| anyhow!("a reading thread failed"))?;
        if failed.load(Ordering::Relaxed) {
            return Ok(None);
        }
        source.1 += 1;
        let piece = source.0.next().inspect_err(|_| failed.store(true, Ordering::Relaxed))?;
        anyhow::Ok(piece.map(|piece| (source.1, piece)))
    };
    let work = || {
        let (mut state, mut buffer, mut all_ends) = (new_state(), Vec::new(), Vec::new());
        while let Some((number, piece)) = next_piece()? {
            let ends = parse_whole_lines(piece.text(&mut buffer)?, |lines| parse(&mut state, lines));
            failed.fetch_or(ends.fault.is_some() || ends.head.len() > LONGEST_LINE, Ordering::Relaxed);
            all_ends.push((number, ends));
        }
        anyhow::Ok((state, all_ends))
    };
    let (mut states, mut all_ends) = (Vec::new(), Vec::new());
    for outcome in rayon::broadcast(|_| work().inspect_err(|_| failed.store(true, Ordering::Relaxed))) {
        let (state, ends) = outcome?;
        states.push(state);
        all_ends.extend(ends);
    }
    all_ends.sort_by_key(|&(number, _)| number);
    parse_split_lines(all_ends.into_iter().map(|(_, ends)| ends), |line| parse(&mut states[0], line))?;
    Ok(states)
}

/// Gives `parse` each line that is not blank, without its line end, with a state per thread.
pub fn each_line<State: Send>(
    path: &Path,
    new_state: impl Fn() -> State + Sync,
    parse: impl Fn(&mut State, &[u8]) -> Result<()> + Sync,
) -> Result<Vec<State>> {
    parse_in_parallel(path, new_state, |state, text| {
        let mut offset = 0;
        for end in memchr_iter(b'\n', text) {
            let line = text[offset..end].trim_ascii();
            if offset == 0 && line.contains(&b'\r') {
                return Err(LineError { offset, message: LONE_CR.to_owned() });
            } else if !line.is_empty() {
                parse(state, line).map_err(|error| LineError { offset, message: format!("{error:#}") })?;
            }
            offset = end + 1;
        }
        Ok(())
    })
}

fn parse_whole_lines(text: &[u8], parse: impl FnOnce(&[u8]) -> Result<(), LineError>) -> Ends {
    let (head, rest) = text.split_at(memchr(b'\n', text).map_or(text.len(), |end| end + 1));
    let (lines, tail) = rest.split_at(memrchr(b'\n', rest).map_or(0, |end| end + 1));
    let newlines = |text| memchr_iter(b'\n', text).count();
    let fault = parse(lines).err().map(|error| (newlines(&lines[..error.offset]), error.message));
    Ends {
        head: head.to_vec(),
        tail: tail.to_vec(),
        whole_lines: newlines(lines),
        tabs: tabs(lines.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default()),
        fault,
    }
}

fn tabs(line: &[u8]) -> usize {
    memchr_iter(b'\t', line).count()
}

/// Joins and parses the lines that straddle two pieces, and turns the first fault into an error.
fn parse_split_lines(
    pieces: impl Iterator<Item = Ends>,
    mut parse: impl FnMut(&[u8]) -> Result<(), LineError>,
) -> Result<()> {
    let mut parse_line = |line: &[u8], number: usize| {
        let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
        parse(line).map_err(|error| anyhow!("line {number}: {}", error.message))
    };
    let (mut line, mut number, mut usual_tabs) = (Vec::new(), 1, 0);
    for ends in pieces {
        line.extend(ends.head);
        ensure!(
            line.len() <= LONGEST_LINE,
            "line {number}: longer than {LONGEST_LINE} bytes, so this is not a table of lines"
        );
        if line.ends_with(b"\n") {
            parse_line(&line, number)?;
            if let Some((offset, message)) = ends.fault {
                bail!("line {}: {message}", number + 1 + offset);
            }
            usual_tabs = if ends.whole_lines > 0 { ends.tabs } else { tabs(&line) };
            (line, number) = (ends.tail, number + 1 + ends.whole_lines);
        }
    }
    // This is the only sign that a plain file gives of having been cut.
    let is_cut = !line.trim_ascii().is_empty() && line[0] != b'#' && tabs(&line) < usual_tabs.min(4);
    ensure!(!is_cut, "line {number}: the file ends in mid-line, so it is truncated; copy or download it again");
    line.push(b'\n');
    parse_line(&line, number)
}
