//! Writes the toy genome's reference files.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::core::{Gene, Interval, Motif};
use crate::formats::fragments::{compress, end_marker};
use crate::formats::tables::Outputs;
use crate::methods::simulation::Planted;

pub const FILES: [&str; 5] = ["genome.fa.gz", "genes.gtf", "motifs.jaspar", "gene-sets.gmt", "snps.bim"];

pub fn write(outputs: &mut Outputs, folder: &Path, planted: &Planted) -> Result<()> {
    let contig = |(name, bases): &(String, Vec<u8>)| {
        let lines = bases.chunks(500).flat_map(|line| line.iter().copied().chain([b'\n']));
        format!(">{name}\n").into_bytes().into_iter().chain(lines).collect::<Vec<u8>>()
    };
    let gene = |Gene { body: Interval { contig, start, end }, id, name, is_reverse }: &Gene| {
        let strand = if *is_reverse { '-' } else { '+' };
        format!(
            "{contig}\tsimulated\tgene\t{}\t{end}\t.\t{strand}\t.\tgene_id \"{id}\"; gene_name \"{name}\";\n",
            start + 1
        )
    };
    let motif = |Motif { id, name, counts }: &Motif| {
        let row = |(base, letter)| {
            format!(
                "{letter} [ {} ]\n",
                counts.iter().map(|own: &[f64; 4]| f64::to_string(&own[base])).collect::<Vec<_>>().join(" ")
            )
        };
        format!(">{id}\t{name}\n{}", "ACGT".chars().enumerate().map(row).collect::<String>())
    };
    let set = |(motif, genes): (&Motif, &Vec<usize>)| {
        format!(
            "{} genes\tsimulated\t{}\n",
            motif.name,
            genes.iter().map(|&gene| planted.genes[gene].name.as_str()).collect::<Vec<_>>().join("\t")
        )
    };
    let snp = |(base, number): (&Interval, usize)| {
        format!("{}\trs{number}\t0\t{}\tA\tG\n", base.contig.trim_start_matches("chr"), base.end)
    };
    let contents = [
        [compress(&planted.contigs.iter().flat_map(contig).collect::<Vec<_>>())?, end_marker()?].concat(),
        planted.genes.iter().map(gene).collect::<String>().into_bytes(),
        planted.motifs.iter().map(motif).collect::<String>().into_bytes(),
        planted.motifs.iter().zip(&planted.gene_sets).map(set).collect::<String>().into_bytes(),
        planted.snps.iter().zip(1..).map(snp).collect::<String>().into_bytes(),
    ];
    FILES
        .into_iter()
        .zip(contents)
        .try_for_each(|(name, content)| outputs.create(&folder.join(name), |path| Ok(fs::write(path, content)?)))
}
