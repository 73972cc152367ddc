//! A task as a child process, which ends with the driver.

#![allow(unsafe_code)]

use std::io::{self, BufRead, BufReader};
use std::os::unix::process::{CommandExt, parent_id};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use wait4::{ResUse, Wait4};

use super::cache::{Usage, program};
use super::console::Console;
use crate::pipeline::Task;
use crate::stages::harness::{WARNING, WrongCall};

/// The calling thread waits for the child: the kernel kills that when this thread ends.
pub fn run(task: &Task, threads: usize, console: &Console) -> Result<Usage> {
    let (started, program, name) = (Instant::now(), program(task)?, &task.name);
    let (printed, writer) = io::pipe()?;
    let mut command = Command::new(&program);
    command.arg(format!("--threads={threads}")).args(&task.arguments);
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    end_with_this_process(&mut command);
    let child = command
        .spawn()
        .with_context(|| format!("cannot start {}; install all the binaries in one folder", program.display()))?;
    // It holds the pipe's other end.
    drop(command);

    let (activity, mut lines) = (console.activity(name), Vec::new());
    for line in BufReader::new(printed).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        activity.set_message(line.split_once(": ").map_or("", |(_, message)| message).to_owned());
        console.log(&line);
        lines.push(line);
    }
    let ResUse { status, rusage } = child.wait4()?;
    drop(activity);
    if !status.success() {
        console.show_failure(&lines);
    }
    match status.code() {
        Some(0) => {}
        Some(2) => bail!(WrongCall(format!("{name} refused its settings; see above"))),
        Some(_) => bail!("{name} failed; mend the cause above and run again, which keeps the finished stages"),
        None => bail!("{name} was stopped ({status}), perhaps for lack of memory; run again to go on from there"),
    }
    let (seconds, gigabytes) = (started.elapsed().as_secs_f64(), rusage.maxrss as f64 / 1e9);
    console.log(&format!("sliceweave: {name} took {seconds:.2} s and {gigabytes:.2} GB"));
    lines.retain(|line| line.strip_prefix(task.stage.name).is_some_and(|rest| rest.starts_with(WARNING)));
    Ok(Usage { seconds, gigabytes, warnings: lines })
}

/// An orphan would overwrite the next run's results. No handler could see to this after a SIGKILL.
fn end_with_this_process(command: &mut Command) {
    let driver = std::process::id();
    let in_child = move || {
        // SAFETY: the call only sets an attribute of the calling process.
        let is_set = unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) } == 0;
        // The driver may have ended just before.
        if is_set && parent_id() == driver { Ok(()) } else { Err(io::Error::last_os_error()) }
    };
    // SAFETY: between fork and exec it makes two system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(in_child) };
}
