//! The tables that stages exchange: Parquet, or Arrow IPC when the name ends in `.arrow`.

mod columns;
pub mod features;
mod outputs;
pub mod per_spot;
mod provenance;
pub mod quality;
pub mod records;
mod seal;
pub mod slice;
mod storage;
pub mod study;
pub mod values;
pub mod weights;

pub use columns::{Columns, Table};
pub use outputs::Outputs;
pub use provenance::{Kind, Provenance};
