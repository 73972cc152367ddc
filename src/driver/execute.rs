//! Runs tasks as child processes, within a budget of threads.

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use tracing::info;
use wait4::{ResUse, Wait4};

use super::cache::Cache;
use super::task::Task;
use crate::stages::harness::WrongCall;

/// A stage makes good use of this many threads, and fewer tasks at once need less memory.
const THREADS_PER_TASK: usize = 4;

/// Runs those of some independent tasks that are not up to date, and returns their number.
pub fn run_phase(tasks: &[Task], cache: &Cache, threads: usize) -> Result<usize> {
    // The binaries beside this one are of its version, whatever else is on the path.
    let own_path = std::env::current_exe()?;
    let program = |task: &Task| own_path.with_file_name(task.stage);
    let pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
    let due: Vec<&Task> =
        pool.install(|| tasks.par_iter().filter(|task| !cache.is_current(task, &program(task))).collect());
    let workers = due.len().min(threads / THREADS_PER_TASK).max(1);

    let run = |task: &Task| {
        let (started, program) = (Instant::now(), program(task));
        cache.before_running(task)?;
        let ResUse { status, rusage } = (Command::new(&program)
            .arg(format!("--threads={}", threads / workers))
            .args(&task.arguments))
        .stdin(Stdio::null())
        .spawn()
        .and_then(|child| child.wait4())
        .with_context(|| format!("cannot start {}; install all the binaries in one folder", program.display()))?;
        match status.code() {
            Some(0) => info!(
                "{} took {:.2} s and {:.2} GB",
                task.name,
                started.elapsed().as_secs_f64(),
                rusage.maxrss as f64 / 1e9
            ),
            Some(2) => bail!(WrongCall(format!("{} refused its settings; see above", task.name))),
            Some(_) => {
                bail!("{} failed; mend the cause above and run again, which keeps the finished stages", task.name)
            }
            None => {
                bail!("{} was stopped ({status}), perhaps for lack of memory; run again to go on from there", task.name)
            }
        }
        cache.after_running(task, &program)
    };
    let next = AtomicUsize::new(0);
    let outcomes = pool.broadcast(|worker| {
        let claimed =
            std::iter::from_fn(|| (worker.index() < workers).then(|| due.get(next.fetch_add(1, Ordering::Relaxed)))?);
        // After a failure no further task starts.
        claimed.copied().try_for_each(run).inspect_err(|_| next.store(due.len(), Ordering::Relaxed))
    });
    outcomes.into_iter().collect::<Result<()>>().map(|()| due.len())
}
