//! A number from any matrix, as a count.

use std::fmt;

use anyhow::Result;

#[derive(Debug)]
pub struct NotACount(pub f64);

impl fmt::Display for NotACount {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} is not a whole number from 0 to 2^31, so these are not raw counts", self.0)
    }
}

impl std::error::Error for NotACount {}

#[inline]
pub fn to_count(value: f64) -> Result<u32> {
    let count = value as i32;
    if count < 0 || f64::from(count) != value { Err(NotACount(value).into()) } else { Ok(count as u32) }
}
