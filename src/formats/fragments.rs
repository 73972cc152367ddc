//! Fragment files: contig, start, end and barcode, then any further columns.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};

use super::in_file;
use super::text::{LONE_CR, LineError, bare, first_lines, parse_in_parallel};
use super::vendor::{self, Role};
use crate::core::{Interval, examples, vectorised};

/// One line. The interval is 0-based, half-open and already shifted to the Tn5 insertions.
pub struct Fragment<'a> {
    pub contig: &'a [u8],
    pub start: u64,
    pub end: u64,
    pub barcode: &'a [u8],
}

/// Shows every fragment to `visit`, on all threads and in no particular order. Returns each thread's state.
/// `path` may be a vendor's folder.
pub fn visit<State: Send>(
    path: &Path,
    new_state: impl Fn() -> State + Sync,
    visit: impl Fn(&mut State, &Fragment<'_>) + Sync,
) -> Result<Vec<State>> {
    let parse = |state: &mut State, text: &[u8]| {
        vectorised(
            #[inline(always)]
            || {
                let mut rest = text;
                while !rest.is_empty() {
                    let (fragment, length) = match parse_usual_line(rest) {
                        Some((fragment, length)) => (Some(fragment), length),
                        None => parse_any_line(rest)
                            .map_err(|message| LineError { offset: text.len() - rest.len(), message })?,
                    };
                    if let Some(fragment) = &fragment {
                        visit(state, fragment);
                    }
                    rest = &rest[length..];
                }
                Ok(())
            },
        )
    };
    let (is_folder, path) = (path.is_dir(), &vendor::resolve(path, Role::Fragments, None)?);
    if is_folder {
        tracing::info!("reading {}", path.display());
    }
    in_file(path, || {
        let is_pair = |line: &String| match line.split('\t').collect::<Vec<_>>()[..] {
            [contig, _, _, mate, start, end, ..] => {
                contig == mate && Interval::coordinate(start).and(Interval::coordinate(end)).is_some()
            }
            _ => false,
        };
        ensure!(
            !first_lines(path)?.iter().any(is_pair),
            "this is BEDPE, with a line per pair of reads; give a fragments file"
        );
        parse_in_parallel(path, new_state, parse)
    })
}

/// Some lines as BGZF blocks. A file is any number of these, then the [`end_marker`].
pub fn compress(lines: &[u8]) -> Result<Vec<u8>> {
    let mut writer = noodles_bgzf::io::Writer::new(Vec::new());
    writer.write_all(lines)?;
    writer.flush()?;
    Ok(writer.into_inner())
}

pub fn end_marker() -> Result<Vec<u8>> {
    Ok(noodles_bgzf::io::Writer::new(Vec::new()).finish()?)
}

/// Bytes that [`parse_usual_line`] looks at in one go.
const WINDOW: usize = 64;

/// The quick way, for a short line as the vendors write it. Returns the line's length too.
#[inline(always)]
fn parse_usual_line(text: &[u8]) -> Option<(Fragment<'_>, usize)> {
    let window: &[u8; WINDOW] = text.first_chunk()?;
    let mut stops = control_bytes(window);
    let mut next_stop = || {
        let place = stops.trailing_zeros() as usize;
        stops &= stops.wrapping_sub(1);
        Some((place, *window.get(place)?))
    };
    let [(first, b'\t'), (second, b'\t'), (third, b'\t'), (fourth, b'\t' | b'\n')] =
        [next_stop()?, next_stop()?, next_stop()?, next_stop()?]
    else {
        return None;
    };
    let mut last = (fourth, window[fourth]);
    while last.1 != b'\n' {
        last = next_stop()?;
    }
    let (start, end) =
        (digits(&text[first + 1..], second - first - 1)?, digits(&text[second + 1..], third - second - 1)?);
    let fragment = Fragment { contig: &text[..first], start, end, barcode: &text[third + 1..fourth] };
    (start < end && text[0] > b'#' && fourth > third + 1).then_some((fragment, last.0 + 1))
}

/// A bit for every byte up to the space: tabs, line ends, and whatever makes a line unusual.
#[inline(always)]
fn control_bytes(window: &[u8; WINDOW]) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V3::try_new() {
        let [low, high] = pulp::cast::<_, [std::arch::x86_64::__m256i; 2]>(*window);
        let (avx, spaces) = (simd.avx2, pulp::cast([b' '; 32]));
        let low = avx._mm256_movemask_epi8(avx._mm256_cmpeq_epi8(avx._mm256_min_epu8(low, spaces), low));
        let high = avx._mm256_movemask_epi8(avx._mm256_cmpeq_epi8(avx._mm256_min_epu8(high, spaces), high));
        return u64::from(high as u32) << 32 | u64::from(low as u32);
    }
    window.iter().rev().fold(0, |bits, &byte| bits << 1 | u64::from(byte <= b' '))
}

/// The number in the first `length` bytes, if they are 1 to 16 digits.
#[inline(always)]
fn digits(text: &[u8], length: usize) -> Option<u64> {
    const EACH_BYTE: u128 = u128::MAX / 255;
    if !(1..=16).contains(&length) {
        return None;
    }
    // Shifting out what follows the number brings in leading zeros.
    let values = (u128::from_le_bytes(*text.first_chunk()?) ^ (0x30 * EACH_BYTE)) << (8 * (16 - length));
    if (values | values.wrapping_add(0x76 * EACH_BYTE)) & (0x80 * EACH_BYTE) != 0 {
        return None;
    }
    let eight = |values: u64| {
        let pairs = (values.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        fours.wrapping_mul(10_000 << 32 | 1) >> 32
    };
    Some(eight(values as u64) * 100_000_000 + eight((values >> 64) as u64))
}

/// The careful way. Comments, empty lines and a line of column names give no fragment.
#[cold]
fn parse_any_line(text: &[u8]) -> Result<(Option<Fragment<'_>>, usize), String> {
    let length = memchr::memchr(b'\n', text).map_or(text.len(), |end| end + 1);
    let line = text[..length].trim_ascii();
    if line.contains(&b'\r') {
        return Err(LONE_CR.to_owned());
    }
    if line.is_empty() || line.starts_with(b"#") {
        return Ok((None, length));
    }
    let separator = if line.contains(&b'\t') { b'\t' } else { b' ' };
    let mut fields = line.split(|&byte| byte == separator).map(bare);
    let [contig, start, end, barcode] = std::array::from_fn(|_| fields.next().unwrap_or_default());
    let coordinate = |field| str::from_utf8(field).ok().and_then(Interval::coordinate);
    match (coordinate(start), coordinate(end)) {
        (Some(start), Some(end)) if start < end && !barcode.is_empty() => {
            Ok((Some(Fragment { contig, start, end, barcode }), length))
        }
        (None, None) if start.to_ascii_lowercase().ends_with(b"start") => Ok((None, length)),
        _ => Err(format!(
            "a fragment needs a contig, a start, a larger end and a barcode, separated by tabs, but the line has {}; \
             give a complete fragments file",
            examples(line.split(|&byte| byte == separator).map(String::from_utf8_lossy))
        )),
    }
}
