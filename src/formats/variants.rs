//! SNPs from PLINK's `.bim` files, and the files that LDSC and SNPsea take.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::{in_file, text};
use crate::core::examples;

/// The text fields stay as the file spells them, since LDSC compares them with it.
pub struct Snp {
    pub chromosome: String,
    pub id: String,
    centimorgans: String,
    /// From 1.
    pub position: u64,
}

impl Snp {
    /// PLINK numbers the sex chromosomes and the mitochondrion on from the human autosomes.
    pub fn contig(&self, has_contig: impl Fn(&str) -> bool) -> &str {
        match self.chromosome.as_str() {
            own if has_contig(own) => own,
            "23" | "25" | "XY" | "PAR1" | "PAR2" => "X",
            "24" => "Y",
            "26" => "MT",
            own => own,
        }
    }
}

pub fn read_bim(path: &Path) -> Result<Vec<Snp>> {
    in_file(path, || {
        let snp = |(number, line): (usize, &str)| {
            let fields: Vec<&str> = line.split_whitespace().collect();
            match (&fields[..], fields.get(3).and_then(|field| text::integer(field.as_bytes()))) {
                (&[chromosome, id, centimorgans, _, _, _], Some(position)) if !chromosome.contains('/') => Ok(Snp {
                    chromosome: chromosome.to_owned(),
                    id: id.to_owned(),
                    centimorgans: centimorgans.to_owned(),
                    position,
                }),
                _ => bail!(
                    "line {number}: {} is not a chromosome, a name, centimorgans, a position and two alleles",
                    examples([line])
                ),
            }
        };
        let snps: Vec<Snp> = text::content_lines(&text::read(path)?).map(snp).collect::<Result<_>>()?;
        ensure!(!snps.is_empty(), "there are no SNPs in it");
        Ok(snps)
    })
}

/// LDSC's full annotation format, compressed: every SNP of one `.bim` in its order, each with 0 or 1.
pub fn ldsc_annotation<'a>(name: &str, snps: impl Iterator<Item = (&'a Snp, bool)>) -> Result<Vec<u8>> {
    let mut text = format!("CHR\tBP\tSNP\tCM\t{name}\n").into_bytes();
    for (Snp { chromosome, id, centimorgans, position }, is_inside) in snps {
        writeln!(text, "{chromosome}\t{position}\t{id}\t{centimorgans}\t{}", u8::from(is_inside))?;
    }
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(&text)?;
    Ok(packed.finish()?)
}

/// A name a line, with no header.
pub fn snpsea_list<'a>(snps: impl Iterator<Item = &'a Snp>) -> Vec<u8> {
    snps.flat_map(|snp| snp.id.bytes().chain([b'\n'])).collect()
}
