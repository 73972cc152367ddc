//! Flags, the settings file and the preset.

use sliceweave::formats::tables::Table;
use sliceweave::pipeline::stages;

use crate::support::Lab;

#[test]
fn a_flag_beats_a_section_which_beats_the_top_level_and_the_preset() {
    let lab = Lab::with_slices("--spots 40");
    lab.ok("sliceweave run --input data/samples.csv --outdir out");
    lab.write("settings.yaml", "preset: paper\nseed: 3\ndomains: 2\nFind_Domains:\n  seed: 4\n  max_rounds: 7\n");
    lab.ok("find-domains --input out/embedding.parquet --config settings.yaml --max-rounds 9 --output d.parquet");
    let used = Table::provenance_of(&lab.path("d.parquet")).unwrap().unwrap().settings;
    assert_eq!(
        ["starts", "domains", "seed", "max-rounds", "neighbours"].map(|key| used[key].as_u64().unwrap()),
        [1, 2, 4, 9, 15]
    );

    lab.ok("sliceweave plan --input data/samples.csv --outdir planned --config settings.yaml --seed 5 --method weave");
    assert!(lab.text("planned/plan/find-domains.yaml").contains("seed: 5"));
    assert!(lab.text("planned/plan/build-graph.yaml").contains("rule: published"));
}

#[test]
fn a_wrong_setting_is_a_wrong_call_in_any_section() {
    let lab = Lab::new();
    for (yaml, expected) in [
        ("train: {step: 3}", "no setting `step`"),
        ("trian: {}", "unknown key `trian`"),
        ("tfidf-pca: {min-share: 3}", "from 0 to 1"),
        ("train: {output: x}", "no setting `output`"),
        ("domains:7", "a space after the colon"),
    ] {
        lab.write("settings.yaml", yaml);
        lab.fails("annotate --input a --labels b --output c --config settings.yaml", 2, &["settings.yaml", expected]);
    }
}

#[test]
fn every_stage_has_a_version_and_an_example() {
    let lab = Lab::new();
    for name in stages().iter().map(|section| section.name) {
        assert_eq!(lab.ok(&format!("{name} --version")).trim(), format!("{name} {}", env!("CARGO_PKG_VERSION")));
        assert!(lab.ok(&format!("{name} --help")).contains(&format!(":\n  {name} --")), "{name}");
        lab.fails(&format!("{name} --no-such-flag"), 2, &["--no-such-flag"]);
    }
}

#[test]
fn no_stage_links_libtorch() {
    for name in stages().iter().map(|section| section.name).chain(["sliceweave"]) {
        let binary = std::fs::read(std::path::Path::new(env!("CARGO_BIN_EXE_train")).with_file_name(name)).unwrap();
        assert!(memchr::memmem::find(&binary, b"libtorch_cpu.so").is_none(), "{name}");
    }
}
