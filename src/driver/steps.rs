//! Which of the optional stages a run has. It follows from the sheet's columns and the flags, never from a data file.

use anyhow::{Result, ensure};
use serde::Serialize;

use super::request::Request;
use crate::formats::sheet::Sample;
use crate::stages::harness::WrongCall;
use crate::stages::harness::values::Method;

/// The workflows read this from `plan/steps.json`.
#[derive(Serialize)]
pub struct Steps {
    /// Whether the slices are imported and counted, and not replaced by the user's components or embedding.
    pub counts: bool,
    pub train_on_counts: bool,
    pub export_model: bool,
    /// Whether a saved model places the slices. Nothing is then fitted, and the domains are not interpreted anew.
    pub apply: bool,
    pub rna: bool,
    pub gene_scores: bool,
    /// A second table of markers: on the paired RNA, or else on the gene scores.
    pub gene_markers: bool,
    pub peak_sets: bool,
}

impl Steps {
    pub fn new(request: &Request, method: Method, samples: &[Sample]) -> Result<Self> {
        let (wrong, trains) = (|message: &str| WrongCall(message.to_owned()), request.embedding.is_none());
        let (counts, train_on_counts) = (trains && request.pca.is_none(), trains && method == Method::Spatialign);
        ensure!(counts || !train_on_counts, wrong("spatiAlign trains on the counts, not on --pca; leave that out"));
        let (apply, interprets) = (request.model.is_some(), counts && request.model.is_none());
        ensure!(
            !request.adjusted || (interprets && method != Method::Instinct),
            wrong("--adjusted needs --method weave or spatialign, and none of --pca, --embedding and --model")
        );
        let (rna, gene_scores) = (interprets && samples[0].rna.is_some(), interprets && request.gtf.is_some());
        let has_peaks = samples.iter().any(|sample| sample.fragments.is_some())
            || [&request.blacklist, &request.gtf, &request.genome, &request.chain].iter().any(|file| file.is_some())
            || !request.bim.is_empty();
        Ok(Self {
            counts,
            train_on_counts,
            export_model: interprets && method == Method::Weave,
            apply,
            rna,
            gene_scores,
            gene_markers: rna || gene_scores,
            peak_sets: interprets && has_peaks,
        })
    }
}
