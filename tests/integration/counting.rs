//! Counting fragments, and halving cut sites.

use std::io::Write;

use rand::RngExt;
use rand_distr::Poisson;
use sliceweave::core::{CountRule, Csr};
use sliceweave::formats::fragments;
use sliceweave::formats::h5ad::{Annotations, H5adWriter};
use sliceweave::methods::counting::LowCounts;
use sliceweave::numerics::random::stream;

use crate::support::Lab;

fn dense(counts: &Csr<u32>) -> Vec<Vec<u32>> {
    let row = |row| {
        (0..counts.columns)
            .map(|column| counts.entries(row).find(|entry| entry.0 == column).map_or(0, |entry| entry.1))
            .collect()
    };
    (0..counts.rows()).map(row).collect()
}

fn count(lab: &Lab, barcodes: &[String], file: &str, rule: &str) -> Vec<Vec<u32>> {
    lab.write(
        "positions.csv",
        barcodes.iter().zip(0..).map(|(barcode, x)| format!("{barcode},{x},0\n")).collect::<String>(),
    );
    lab.ok("import-slice --sample s --positions positions.csv --output s.slice");
    lab.ok(&format!(
        "fragment-count --peaks peaks.bed --slice s.slice --fragments {file} --rule {rule} --output s.counts"
    ));
    dense(&lab.slice("s.counts").counts)
}

#[test]
fn each_rule_counts_the_worked_cases() {
    let cases = [
        ((120, 180), [2, 1, 1]),
        ((50, 150), [1, 1, 1]),
        ((50, 250), [0, 0, 1]),
        ((50, 100), [0, 0, 0]),
        ((150, 200), [2, 1, 1]),
        ((200, 260), [0, 0, 0]),
    ];
    let (lab, barcodes) = (Lab::new(), (0..cases.len()).map(|case| format!("case{case}")).collect::<Vec<_>>());
    lab.write("peaks.bed", "chr1\t100\t200\n");
    lab.write(
        "f.tsv",
        cases
            .iter()
            .zip(&barcodes)
            .map(|(((start, end), _), barcode)| format!("chr1\t{start}\t{end}\t{barcode}\t7\n"))
            .collect::<String>(),
    );
    for (number, rule) in ["insertion", "paired", "overlap"].into_iter().enumerate() {
        assert_eq!(
            count(&lab, &barcodes, "f.tsv", rule).concat(),
            cases.map(|(_, expected)| expected[number]),
            "{rule}"
        );
    }
}

/// Unsorted fragments over several pieces, in peaks that overlap, with contigs and barcodes spelled the other way.
#[test]
fn every_compression_and_line_ending_counts_as_a_plain_loop_does() {
    let (lab, random) = (Lab::new(), &mut stream(0, 0));
    let barcodes = ["AAAC", "ACGT", "TTGA"].map(str::to_owned);
    let mut interval = |longest: u64| {
        let start = random.random_range(0..20_000u64) + if random.random() { 5_000_000_000 } else { 0 };
        (random.random_range(1..12u32), start, start + random.random_range(1..longest))
    };
    let (peaks, all): (Vec<_>, Vec<_>) =
        ((0..150).map(|_| interval(3000)).collect(), (0..60_000).map(|_| interval(600)).collect());
    lab.write(
        "peaks.bed",
        peaks.iter().map(|(contig, start, end)| format!("{contig}\t{start}\t{end}\n")).collect::<String>(),
    );
    let (mut text, mut expected) = ("# made by a pipeline\n".to_owned(), vec![vec![0; peaks.len()]; 3]);
    for (number, &(contig, start, end)) in all.iter().enumerate() {
        text += &format!(
            "chr{contig}\t{start}\t{end}\t{}-1{}\n",
            barcodes[number % 3],
            ["", "\t2", "\t1\t+", "\t1"][number % 4]
        );
        for (count, peak) in expected[number % 3].iter_mut().zip(&peaks).filter(|(_, peak)| peak.0 == contig) {
            *count += [start, end - 1].iter().filter(|site| (peak.1..peak.2).contains(site)).count() as u32;
        }
    }
    let gzip = |text: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text).unwrap();
        encoder.finish().unwrap()
    };
    let forms = [
        text.trim_end().as_bytes().to_vec(),
        text.replace('\n', "\r\n").into_bytes(),
        text.as_bytes().chunks(700_001).flat_map(gzip).collect(),
        [fragments::compress(text.as_bytes()).unwrap(), fragments::end_marker().unwrap()].concat(),
    ];
    for form in forms {
        lab.write("fragments", form);
        assert_eq!(count(&lab, &barcodes, "fragments", "insertion"), expected);
    }
    lab.write("fragments", text.clone() + "chr1\t5\tten\tAAAC\n" + &text + "worse\n");
    lab.fails(
        "fragment-count --peaks peaks.bed --slice s.slice --fragments fragments --output bad",
        1,
        &["fragments: line 60002:", "\"ten\""],
    );
}

#[test]
fn simulated_fragments_give_the_simulated_matrix() {
    let lab = Lab::with_slices("--spots 60 --slices 1 --format fragments");
    lab.ok("simulate-slices --config data/simulation.yaml --format matrix --outdir matrix");
    lab.ok("import-slice --sample s --matrix matrix/slice0.h5ad --output s.slice");
    lab.ok("fragment-count --peaks data/slice0.peaks.bed --slice s.slice --fragments data/slice0.fragments.tsv.gz --output s.counts");
    assert_eq!(lab.slice("s.counts").counts, lab.slice("s.slice").counts);
}

/// Fragments at uneven rates, and the cut sites that they give when this share has both ends in the peak.
fn fragments_and_cut_sites(mean: f64, both_ends: f64) -> [Vec<u32>; 2] {
    let random = &mut stream(1, 0);
    let draw = |_| {
        let rate = mean * random.random_range(-2f64..1.0).exp();
        let fragments = random.sample(Poisson::new(rate).unwrap()) as u32;
        (fragments, (0..fragments).map(|_| 1 + u32::from(random.random_bool(both_ends))).sum::<u32>())
    };
    let (fragments, cut_sites): (Vec<u32>, Vec<u32>) =
        (0..100_000).map(draw).filter(|&(fragments, _)| fragments > 0).unzip();
    [fragments, cut_sites]
}

#[test]
fn cut_sites_are_told_from_fragments_at_any_depth_and_peak_width() {
    for (mean, both_ends) in [(0.02, 0.3), (0.02, 0.9), (0.3, 0.4), (0.3, 0.7), (1.5, 0.6), (4.0, 0.8)] {
        let [fragments, cut_sites] = fragments_and_cut_sites(mean, both_ends);
        assert!(!LowCounts::of(&fragments).look_like_cut_sites(), "fragments at {mean}");
        assert!(LowCounts::of(&cut_sites).look_like_cut_sites(), "cut sites at {mean}, {both_ends}");
    }
    assert!(!LowCounts::of(&[1; 1000]).look_like_cut_sites());
}

#[test]
fn cut_sites_are_summed_then_halved_once_and_fragments_never() {
    let lab = Lab::new();
    lab.write("peaks.bed", "chr1\t0\t500\n");
    for (values, rule) in fragments_and_cut_sites(0.5, 0.7).into_iter().zip([CountRule::Fragment, CountRule::Halved]) {
        let (barcodes, mut counts) = ((0..500).map(|spot| spot.to_string()).collect::<Vec<_>>(), Csr::new(2));
        values.chunks(2).take(500).for_each(|pair| counts.push_row(&[0, 1], pair));
        let features = ["chr1:0-200", "chr1_200_500"].map(str::to_owned);
        let mut writer = H5adWriter::create(
            &lab.path("m.h5ad"),
            &Annotations { obs_names: barcodes, var_names: features.into(), ..Annotations::default() },
        )
        .unwrap();
        writer.append(0, &counts.clone().into_floats()).unwrap();
        writer.finish().unwrap();

        lab.ok("import-slice --sample s --matrix m.h5ad --output s.slice");
        let log = lab.ok("fragment-count --peaks peaks.bed --slice s.slice --output once.counts");
        assert!(log.contains(if rule == CountRule::Halved { "holds cut sites" } else { "not halved" }), "{log}");
        lab.ok("fragment-count --peaks peaks.bed --slice once.counts --matrix-holds cut-sites --output twice.counts");
        let expected: Vec<u32> = counts
            .values
            .chunks(2)
            .map(|pair| (pair[0] + pair[1]).div_ceil(if rule == CountRule::Halved { 2 } else { 1 }))
            .collect();
        for counted in [lab.slice("once.counts"), lab.slice("twice.counts")] {
            assert_eq!((counted.counts.values, counted.rule), (expected.clone(), Some(rule)));
        }
    }
}
