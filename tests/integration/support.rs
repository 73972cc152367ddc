//! A scratch folder in which to call the binaries, and small inputs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use sliceweave::core::Slice;
use sliceweave::formats::tables::slice;
use tempfile::TempDir;

pub struct Lab(TempDir);

impl Lab {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With simulated slices in `data/`.
    pub fn with_slices(flags: &str) -> Self {
        let lab = Self::new();
        lab.ok(&format!("simulate-slices --outdir data --features 600 --depth 400 {flags}"));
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
