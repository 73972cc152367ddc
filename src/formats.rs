//! Files in and out: other tools' formats, and our own [`tables`].
//!
//! Every error names the file, the line where there is one, the cause and the remedy.

pub mod ancestry;
pub mod bed;
pub mod chain;
pub mod checksums;
pub mod content;
mod count;
pub mod embedding;
pub mod exports;
pub mod extent;
pub mod fasta;
pub mod feature_set;
pub mod fingerprint;
pub mod fragments;
pub mod gmt;
pub mod gtf;
mod guard;
pub mod h5ad;
mod hdf5;
pub mod labels;
pub mod limits;
pub mod matrix;
pub mod motifs;
pub mod ownership;
pub mod palette;
pub mod pending;
pub mod positions;
pub mod report;
pub mod seal;
pub mod sections;
pub mod sheet;
pub mod signature;
pub mod spot_table;
pub mod subset;
pub mod tables;
pub mod text;
pub mod variants;
pub mod vendor;

pub use guard::{Fault, guarded, in_file, report_panics_as_errors};
