//! Each stage's binary becomes the `sliceweave` beside it, which has the code of all stages.
//!
//! With a copy of the Parquet and HDF5 libraries in each, the binaries would take half a gigabyte.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use crate::driver::STAGE_FLAG;

pub fn launch(stage: &str) -> ExitCode {
    let program = std::env::current_exe().unwrap_or_default().with_file_name("sliceweave");
    let error = Command::new(&program).args([STAGE_FLAG, stage]).args(std::env::args_os().skip(1)).exec();
    eprintln!("{stage}: error: cannot start {}: {error}; install all the binaries in one folder", program.display());
    ExitCode::FAILURE
}
