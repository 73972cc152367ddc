//! Every parser of ours on mutated files: each must give a result or an error, and never panic.
//!
//! `make fuzz` runs each for ten minutes. An input that makes one panic is kept in `target/`.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use rand::RngExt;
use rand::seq::IndexedRandom;
use sliceweave::core::{Interval, Spots};
use sliceweave::formats::labels::{Gathered, Layout};
use sliceweave::formats::{
    Fault, bed, chain, fasta, fragments, gmt, gtf, guarded, matrix, motifs, positions, sheet, variants,
};
use sliceweave::methods::liftover::Lifter;
use sliceweave::numerics::random::{Random, stream};
use sliceweave::stages::harness::Config;

use crate::support::Lab;

const TOKENS: &[&str] = &[
    "\t",
    ",",
    ";",
    " ",
    "\n",
    "\r",
    "\"",
    "#",
    "%",
    ">",
    "=",
    "x",
    "0",
    "1",
    "-1",
    "1e5",
    "1.5",
    "NA",
    "\u{feff}",
    "é",
    "\0",
    "4294967296",
    "999999999999999",
    "18446744073709551616",
    "1e400",
    "chain",
    "MOTIF",
    "symmetric",
    "pattern",
];

fn mutated(seeds: &[&[u8]], random: &mut Random) -> Vec<u8> {
    let mut bytes = seeds.choose(random).unwrap().to_vec();
    for _ in 0..random.random_range(1..6) {
        let start = random.random_range(0..=bytes.len());
        let span = start..bytes.len().min(start + random.random_range(0..12));
        let new: Vec<u8> = match random.random_range(0..7) {
            0 => Vec::new(),
            1 => span.clone().map(|_| random.random()).collect(),
            2 => bytes[span.clone()].repeat(random.random_range(2..9)),
            3 => seeds.choose(random).unwrap().iter().copied().skip(random.random_range(0..40)).take(60).collect(),
            4 if random.random_bool(0.3) => {
                bytes.truncate(start);
                continue;
            }
            _ => TOKENS.choose(random).unwrap().as_bytes().to_vec(),
        };
        bytes.splice(span, new);
    }
    bytes
}

/// The seeds must parse, and so must a fair share of their mutations fail, or the test says nothing.
fn fuzz(name: &str, seeds: &[&[u8]], parse: impl Fn(&Path) -> Result<()>) {
    let seconds = std::env::var("SLICEWEAVE_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let (lab, started, random) = (Lab::new(), Instant::now(), &mut stream(seconds, 0));
    lab.write("barcodes.tsv", "A\nB\nC\n");
    lab.write("features.tsv", "g1\tone\ng2\ttwo\ng3\tthree\n");
    let attempt = |bytes: &[u8]| {
        lab.write("matrix.mtx", bytes);
        guarded(|| parse(&lab.path("matrix.mtx")))
    };
    seeds.iter().for_each(|seed| attempt(seed).unwrap_or_else(|error| panic!("{error:#}\n{}", seed.escape_ascii())));
    let (mut tried, mut refused) = (0, 0);
    while tried < 300 || started.elapsed() < Duration::from_secs(seconds) {
        let bytes = mutated(seeds, random);
        if let Err(error) = attempt(&bytes) {
            if error.is::<Fault>() || format!("{error:#}").contains("unforeseen fault") {
                std::fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name), &bytes).unwrap();
                panic!("{error:#}\n{}", bytes.escape_ascii());
            }
            refused += 1;
        }
        tried += 1;
    }
    println!("{name}: {tried} inputs, {refused} refused");
    assert!(refused > 0 && refused < tried);
}

macro_rules! parsers {
    ($($name:ident: $seeds:expr => $parse:expr;)*) => {$(
        #[test]
        fn $name() {
            fuzz(stringify!($name), &$seeds.map(|seed| AsRef::<[u8]>::as_ref(seed)), $parse);
        }
    )*};
}

const FRAGMENTS: &str = "# a note\nchr1\t100\t250\tAAACGAAAGAGAGGTA-1\t2\nchr1\t120\t300\tAAACGAAAGCAGGAGG-1\t1\t+\nchr2\t5\t90\tAAACGAAAGAGAGGTA-1\t1\nchr2 7 1e2 B\n";

fn read_fragments(path: &Path) -> Result<()> {
    fragments::visit(path, || (), |(), fragment| assert!(fragment.start < fragment.end)).map(drop)
}

#[test]
fn compressed_fragments() {
    let packed = [fragments::compress(FRAGMENTS.as_bytes()).unwrap(), fragments::end_marker().unwrap()].concat();
    fuzz("compressed_fragments", &[&packed], read_fragments);
}

parsers! {
    plain_fragments: [FRAGMENTS] => read_fragments;
    peaks: ["track name=a\nchr1\t0\t100\tp\t9\nchr2\t5\t90\tq\t1\n", "chrom,start,end\nchr1,0,100\n"] => |path| bed::read(path).map(drop);
    spot_positions: ["barcode;x;y\nA;1,5;2\nB;3;4\n", "A,1,0,0,2,1\nB,0,0,1,9,9\n", "A,1,0,0\nB,1,1,1\n", ",1x2,3x4\n", "A,1x2\nB,3x4\n"]
        => |path| positions::read(path).map(drop);
    sheets: ["sample,matrix,subset\na,a.h5ad,slice=1\nb,b.h5ad,\n", "A title\n\nSample\tFragments\tPositions\n1\tf.gz\tp.csv\n"]
        => |path| sheet::read(path, false).map(drop);
    labels: ["barcode,label\nA,one\nB,NA\n", "sample\tbarcode\tlabel\ns\tA\t1.0\ns\tB\t2\n"] => |path| {
        let spots = Spots::of_sample("s", vec!["A".into(), "B".into()], vec![None; 2]);
        Gathered::new(&spots).add(path, Some("s"), Layout::default())
    };
    settings: ["seed: 1\ntrain: {hidden: [3, 4], epochs: 2}\nfind_domains:\n  starts: 2\n"] => |path| Config::load(&sliceweave::pipeline::stages(), Some(path), None).map(drop);
    matrix_market: ["%%MatrixMarket matrix coordinate integer general\n%\n3 3 3\n1 1 2\n3 3 3\n2 3 1\n", "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n2 1\n"]
        => |path| matrix::read(path, matrix::Options::default()).map(drop);
    gem: ["#OffsetX=10\ngeneID\tx\ty\tMIDCount\nA\t1\t2\t3\nB\t70\t2\t1\n", "geneID\tgeneName\tx\ty\tUMICount\tCellID\nE1\tA\t1\t2\t3\t7\nE2\tB\t1\t2\t1\t0\n"]
        => |path| matrix::read(path, matrix::Options::default()).map(drop);
    count_tables: ["gene,spot1,spot2\nActb,1,0\nMbp,0,2.0\n", "fov\tcell_ID\tA\tB\tx\ty\n1\t0\t1\t2\t3\t4\n1\t1\t1\t2\t3\t4\n", "%%MatrixMarket matrix array real symmetric\n3 3\n1\n0\n2\n0\n1\n1\n"]
        => |path| matrix::read(path, matrix::Options::default()).map(drop);
    outlines: [r#"{"features":[{"properties":{"cell_id":1},"geometry":{"type":"Polygon","coordinates":[[[0,0],[4,0],[0,3],[0,0]]]}}]}"#]
        => |path| positions::read(path).map(drop);
    genes: ["1\ta\tgene\t5\t90\t.\t-\t.\tgene_id \"E1\"; gene_name \"A\";\n1\ta\texon\t5\t9\t.\t+\t.\tgene_id \"E2\";\n", "1\ta\tgene\t5\t90\t.\t+\t.\tID=E1;Name=A\n"]
        => |path| gtf::read(path).map(drop);
    genome: [">chr1 one\nACGT\nNNac\n>chr2\nGG\n"] => |path| fasta::visit(path, |_, _| Ok(std::ops::ControlFlow::Continue(())));
    motif_files: [">M1 one\nA [ 1 2 ]\nC [ 0 3 ]\nG [ 9 0 ]\nT [ 1 1 ]\n", "MEME version 4\nMOTIF M1 one\nletter-probability matrix: alength= 4 w= 2 nsites= 9\n0.1 0.2 0.3 0.4\n1 0 0 0\n"]
        => |path| motifs::read(path).map(drop);
    gene_sets: ["one\tnote\tA\tB,1.0\ntwo\t\tC\n"] => |path| gmt::read(path).map(drop);
    snps: ["1\trs1\t0\t100\tA\tG\n23 rs2 0.5 200 C T\n"] => |path| variants::read_bim(path).map(drop);
    chains: ["chain 9 chr1 900 + 10 110 chrA 500 - 20 125 1\n40\t10\t15\n50\n\n"] => |path| {
        Lifter::new(&chain::read(path)?).lift(&Interval { contig: "chr1".into(), start: 0, end: 200 }, 0.1);
        Ok(())
    };
}
