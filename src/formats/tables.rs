//! The tables that stages exchange: Parquet, or Arrow IPC when the name ends in `.arrow`.

mod columns;
pub mod design;
pub mod differences;
pub mod dropped;
pub mod features;
pub mod findings;
pub mod folder;
pub mod model;
pub mod motif_scores;
pub mod obs;
mod outputs;
pub mod per_spot;
mod provenance;
pub mod quality;
pub mod records;
pub mod results;
pub mod slice;
pub(super) mod storage;
pub mod study;
pub mod values;
pub mod weights;
mod writer;

pub use columns::{Columns, Table, check_kind};
pub use outputs::{Inherited, Outputs};
pub use provenance::{Kind, METADATA_KEY, Provenance};
