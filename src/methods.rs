//! The science. Nothing here reads a file or a flag.
//!
//! `METHOD:` marks each scientific choice that is ours, and each departure from a paper.

pub mod adjustment;
pub mod annotation;
pub mod clustering;
pub mod conditions;
pub mod counting;
pub mod enrichment;
pub mod evidence;
pub mod features;
pub mod gene_models;
pub mod gene_scores;
pub mod liftover;
pub mod lineage;
pub mod markers;
pub mod metrics;
pub mod motifs;
pub mod niches;
pub mod quality;
pub mod recipe;
pub mod reduction;
pub mod simulation;
pub mod spatial_graph;
pub mod stacking;
pub mod umap;
pub mod weave;
