//! Tables as people save and type them read the same as clean ones.

use sliceweave::core::{Labels, Spots};
use sliceweave::formats::labels::{Gathered, Layout};
use sliceweave::formats::{bed, gtf, motifs, positions, sheet};
use sliceweave::methods::gene_models::gene_bodies;

use crate::support::Lab;

/// The forms of a comma-separated table with a header.
fn forms(clean: &str) -> Vec<Vec<u8>> {
    let (header, body) = clean.split_once('\n').unwrap();
    let per_line = |change: &dyn Fn(usize, &str) -> String| {
        clean.lines().enumerate().map(|(number, line)| change(number, line) + "\n").collect::<String>()
    };
    let texts = [
        clean.replace(',', "\t"),
        clean.replace(',', ";"),
        clean.replace(',', " , "),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\n\n,,\n"),
        format!("\u{feff}{}\n{body}", header.to_uppercase()),
        format!("Exported on 1 May, by Kim\n\n{clean}"),
        format!("sep=;\n{}", clean.replace(',', ";")),
        per_line(&|_, line| format!("\"{}\"", line.replace(',', "\",\""))),
        per_line(&|_, line| format!("{line},,")),
        per_line(&|number, line| if number == 0 { format!(",{line}") } else { format!("{number},{line}") }),
        per_line(&|number, line| if number == 0 { line.to_owned() } else { format!("{number},{line}") }),
    ];
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    texts.into_iter().map(String::into_bytes).chain([utf16, clean.into()]).collect()
}

#[test]
fn positions() {
    let lab = Lab::new();
    let others = [
        "barcode;x;y\nAAC;1,5;2\nAAG;30;-4,25\nAAT;5;6\n",
        "AAC,1.5,2\nAAG,30,-4.25\nAAT,5,6\n",
        "\"x\" \"y\"\n\"AAC\" 1.5 2\n\"AAG\" 30 -4.25\n\"AAT\" 5 6\n",
        "AAC,1,0,0,2,1.5\nOFF,0,0,1,9,9\nAAG,1,0,2,-4.25,30\nAAT,1,0,3,6,5\n",
        "y,note,barcode,x\n2,,AAC,1.5\n-4.25,,AAG,3e1\nNA,lost,OFF,NA\n6,,AAT,5\n",
    ];
    for form in forms("barcode,x,y\nAAC,1.5,2\nAAG,30,-4.25\nAAT,5,6\n").into_iter().chain(others.map(Vec::from)) {
        lab.write("p", &form);
        let read = positions::read(&lab.path("p")).unwrap_or_else(|error| panic!("{error:#}\n{}", form.escape_ascii()));
        assert_eq!(read.barcodes, ["AAC", "AAG", "AAT"], "{}", form.escape_ascii());
        assert_eq!(read.positions, [[1.5, 2.0], [30.0, -4.25], [5.0, 6.0]], "{}", form.escape_ascii());
    }
    for (text, cause) in [
        ("barcode;x;y\nA;1,234;2\n", "decimals or thousands"),
        ("barcode,x,y\n\nA,1,2\nB,one,2\n", "line 4"),
        ("A,one,2\nB,1,2\n", "line 1"),
        ("barcode,x,y\nA,1,2\nA,2,2\n", "occurs twice"),
        ("barcode,x,y\nA,1,2\nB,1,5,2,5\n", "line 3"),
    ] {
        lab.write("p", text);
        lab.fails("import-slice --sample s --positions p --output s.slice", 1, &[cause]);
    }
}

#[test]
fn labels() {
    let spots = Spots::of_sample("s", ["AAC", "AAG", "AAT", "ACA"].map(str::to_owned).into(), vec![None; 4]);
    let lab = Lab::new();
    let others = ["barcode,region\nAAC,Layer 1\nAAG,NA\nAAT,海馬\nACA,\n", "AAC\tLayer 1\nAAG\tNA\nAAT\t海馬\nACA\t\n"];
    for form in forms("barcode,label\nAAC,Layer 1\nAAG,NA\nAAT,海馬\nACA,\n").into_iter().chain(others.map(Vec::from))
    {
        lab.write("l", &form);
        let mut gathered = Gathered::new(&spots);
        gathered
            .add(&lab.path("l"), Some("s"), Layout::default())
            .unwrap_or_else(|error| panic!("{error:#}\n{}", form.escape_ascii()));
        assert_eq!(
            gathered.labels(),
            Labels::from_names(&[Some("Layer 1"), None, Some("海馬"), None]),
            "{}",
            form.escape_ascii()
        );
    }
    lab.write("l", "barcode,label\nAAC-1,1.0\nAAG-1,1\nAAT-1,1.5\n");
    let mut gathered = Gathered::new(&spots);
    gathered.add(&lab.path("l"), None, Layout::default()).unwrap();
    assert_eq!(gathered.labels().names, ["1", "1.5"]);
}

#[test]
fn sheets() {
    let lab = Lab::new();
    for form in forms("sample,matrix,labels\n007,a b.h5ad,\nE11.5,/data/e.h5ad,e.csv\n") {
        lab.write("s", &form);
        let samples =
            sheet::read(&lab.path("s"), false).unwrap_or_else(|error| panic!("{error:#}\n{}", form.escape_ascii()));
        let read: Vec<_> =
            samples.into_iter().map(|sample| (sample.name, sample.matrix.unwrap(), sample.labels)).collect();
        assert_eq!(
            read,
            [
                ("007".into(), lab.path("a b.h5ad"), None),
                ("E11.5".into(), "/data/e.h5ad".into(), Some(lab.path("e.csv")))
            ]
        );
    }
    lab.write("s", "sample,matrix,postions\na,a.h5ad,a.csv\n");
    lab.fails("sliceweave plan --input s --outdir out", 1, &["postions", "`positions`"]);
}

#[test]
fn peaks() {
    let lab = Lab::new();
    for text in [
        "chr1\t0\t100000\nchr2\t5\t90\n",
        "track name=\"my peaks\" visibility=2\n#note\nchr1\t0\t1e+05\tp1\t9\t.\t1.5\t2\t3\t40\nchr2\t5.0\t90\tp2\t9\t.\t1.5\t2\t3\t40\n",
        "Chrom,Start,End\r\nchr1,0,100000\r\nchr2,5,90",
    ] {
        lab.write("p", text);
        assert_eq!(
            bed::read(&lab.path("p")).unwrap().iter().map(ToString::to_string).collect::<Vec<_>>(),
            ["chr1:0-100000", "chr2:5-90"]
        );
    }
}

#[test]
fn everything_that_gff3_allows() {
    let lines = [
        "##gff-version 3.1.26",
        "chr1\t.\tregion\t1\t9000\t.\t?\t.\t.",
        "chr1\tmy tool\tgene\t11\t90\t.\t-\t.\tmy note=a b;ID=gene:E1;gene_id=E1; Name=A%2C1;Alias=x,y;",
        "chr1\t.\tmRNA\t11\t90\t.\t-\t.\tID=t1;Parent=gene:E1",
        "chr1\t.\tCDS\t11\t40\t.\t-\t.\tParent=t1,t2",
        "###",
        "chr1\t.\tSO:0000704\t101\t150\t1e-5\t?\t.\tID=E2;Note=5%25 \"sure\"",
        "chr1\t.\tSO:0000704\t171\t200\t.\t.\t.\tID=E2",
        "scaffold%3B7\t.\tmRNA\t1\t50\t.\t+\t.\tID=t3;Parent=E3",
        "##FASTA",
        ">chr1",
        &"ACGT".repeat(400_000),
        &"ACGT".repeat(400_000),
    ];
    let lab = Lab::new();
    lab.write("g", lines.join("\n"));
    let genes = gene_bodies(gtf::read(&lab.path("g")).unwrap());
    let read: Vec<_> =
        genes.iter().map(|gene| format!("{} {} {} {}", gene.id, gene.name, gene.body, gene.is_reverse)).collect();
    assert_eq!(read, ["E1 A,1 chr1:10-90 true", "E2 E2 chr1:100-200 false", "E3 E3 scaffold;7:0-50 false"]);
}

#[test]
fn homers_motifs_have_a_row_per_position() {
    let lab = Lab::new();
    let rows = "0.5\t0.25\t0.25\t0\n0\t1\t0\t0\n0\t0\t0.5\t0.5\n1\t0\t0\t0\n";
    lab.write("m", format!(">ACKA\tAP-1(bZIP)/ThioMac-ChIP-Seq/Homer\t6.04\t-1.7e+03\t0\tT:20.0(2%)\n{rows}"));
    let homer = motifs::read(&lab.path("m")).unwrap();
    lab.write("m", ">MA1 AP-1\n10 0 0 20\n5 20 0 0\n5 0 10 0\n0 0 10 0\n");
    let jaspar = motifs::read(&lab.path("m")).unwrap();
    assert_eq!((&homer[0].name, &homer[0].counts), (&jaspar[0].name, &jaspar[0].counts));
}
