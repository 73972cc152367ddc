//! A scratch folder in which to call the binaries, and small inputs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ndarray::Array2;
use rand::RngExt;
use sliceweave::core::{Position, Slice, Spots};
use sliceweave::formats::tables::slice;
use sliceweave::numerics::random::stream;
use tempfile::TempDir;

pub const QUICK: &str = "train: {stage1-steps: 10, stage2-steps: 10}\n";

pub struct Lab(TempDir);

impl Lab {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With simulated slices in `data/`, and `quick.yaml`.
    pub fn with_slices(flags: &str) -> Self {
        let lab = Self::new();
        lab.ok(&format!("simulate-slices --outdir data --features 600 --depth 400 {flags}"));
        lab.write("quick.yaml", QUICK);
        lab
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn slice(&self, name: &str) -> Slice {
        slice::read(&self.path(name)).unwrap()
    }

    /// The exit code, and all that the call printed. Arguments are split at spaces.
    pub fn call(&self, line: &str) -> (i32, String) {
        let mut words = line.split_whitespace();
        let program = Path::new(env!("CARGO_BIN_EXE_sliceweave")).with_file_name(words.next().unwrap());
        let output = Command::new(program).args(words).current_dir(self.0.path()).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let (code, printed) = self.call(line);
        assert_eq!(code, 0, "{line}\n{printed}");
        printed
    }

    /// The call must exit with `code`, say each of `expected`, and leave no new file.
    #[track_caller]
    pub fn fails(&self, line: &str, code: i32, expected: &[&str]) {
        let names = || fs::read_dir(self.0.path()).unwrap().count();
        let before = names();
        let (actual, printed) = self.call(line);
        assert_eq!(actual, code, "{line}\n{printed}");
        for text in expected {
            assert!(printed.contains(text), "{line}\nlacks {text:?}:\n{printed}");
        }
        assert_eq!(names(), before, "{line} left a file behind");
    }
}

pub fn random_matrix(rows: usize, columns: usize, seed: u64) -> Array2<f32> {
    let random = &mut stream(seed, 0);
    Array2::from_shape_simple_fn((rows, columns), || random.random_range(-1.0..1.0))
}

/// Slices of these sizes, with positions if there are any.
pub fn spots_of(sizes: &[usize], positions: &[Position]) -> Spots {
    let mut spots = Spots::default();
    for (slice, &size) in sizes.iter().enumerate() {
        for _ in 0..size {
            spots.push(&format!("slice{slice}"), &spots.len().to_string(), positions.get(spots.len()).copied());
        }
    }
    spots
}

pub fn square_grid(side: usize) -> Vec<Position> {
    (0..side * side).map(|spot| [(spot % side) as f64, (spot / side) as f64]).collect()
}

/// The largest difference, as a share of the largest expected value.
#[track_caller]
pub fn assert_close(what: &str, actual: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    let scale = expected.iter().fold(0f32, |largest, value| largest.max(value.abs()));
    for (actual, expected) in actual.iter().zip(expected) {
        assert!(
            (actual - expected).abs() <= tolerance * scale,
            "{what}: {actual} against {expected}, on a scale of {scale}"
        );
    }
}
