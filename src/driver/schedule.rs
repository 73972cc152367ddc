//! Starts each task when its inputs are ready, within the threads and the memory of the machine.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::mpsc;

use anyhow::Result;
use rayon::prelude::*;

use super::cache::{Cache, Usage};
use super::child;
use super::console::Console;
use crate::formats::guarded;
use crate::pipeline::Task;
use crate::stages::harness::{Resources, with_overhead};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub threads: usize,
    pub bytes: usize,
}

pub enum Outcome {
    NotDone,
    UpToDate(Usage),
    Ran { usage: Usage, has_changed_outputs: bool },
}

impl Outcome {
    pub fn usage(&self) -> Option<&Usage> {
        match self {
            Self::NotDone => None,
            Self::UpToDate(usage) | Self::Ran { usage, .. } => Some(usage),
        }
    }

    pub fn has_changed_outputs(&self) -> bool {
        matches!(self, Self::Ran { has_changed_outputs: true, .. })
    }
}

/// For each task, the earlier ones that make these files of it.
fn sources(tasks: &[Task], files: impl Fn(&Task) -> Vec<&PathBuf>) -> Vec<BTreeSet<usize>> {
    let outputs =
        tasks.iter().enumerate().flat_map(|(number, task)| task.outputs.iter().map(move |path| (path, number)));
    let makers: HashMap<&PathBuf, usize> = outputs.collect();
    let of_task = |(number, task): (usize, &Task)| {
        files(task).into_iter().filter_map(|path| makers.get(path).copied()).filter(|&maker| maker < number).collect()
    };
    tasks.iter().enumerate().map(of_task).collect()
}

/// After a failure: the tasks whose earlier outputs came from files that have now been replaced.
pub fn overtaken<'a>(tasks: &'a [Task], outcomes: &[Outcome]) -> Vec<&'a Task> {
    let (mut is_replaced, mut overtaken) = (Vec::<bool>::new(), Vec::new());
    for ((task, outcome), sources) in
        tasks.iter().zip(outcomes).zip(sources(tasks, |task| task.inputs.iter().collect()))
    {
        let is_overtaken = outcome.usage().is_none() && sources.iter().any(|&source| is_replaced[source]);
        overtaken.extend(is_overtaken.then_some(task));
        is_replaced.push(is_overtaken || outcome.has_changed_outputs());
    }
    overtaken
}

/// What each of the tasks that are due may take now, in their order. A need is a class and an estimate of memory.
fn share_out(needs: &[(Resources, usize)], whole: Budget, mut free: Budget) -> Vec<Option<Budget>> {
    let mut wanted: usize = needs.iter().map(|(class, _)| class.threads()).sum();
    let share = |&(class, bytes): &(Resources, usize)| {
        // A task keeps its threads to its end, so the longest ones wait for half of the machine.
        let least = class.threads().max(if matches!(class, Resources::High | Resources::Training) {
            whole.threads / 2
        } else {
            0
        });
        let fair = if class == Resources::Single { 1 } else { free.threads * class.threads() / wanted };
        let threads = fair.max(least.min(whole.threads));
        let bytes = with_overhead(bytes, threads);
        wanted -= class.threads();
        // An estimate may be too high, so a task that would never fit runs alone.
        let fits = threads <= free.threads && (bytes <= free.bytes || free == whole);
        let granted = fits.then(|| Budget { threads, bytes: bytes.min(free.bytes) })?;
        free = Budget { threads: free.threads - granted.threads, bytes: free.bytes - granted.bytes };
        Some(granted)
    };
    needs.iter().map(share).collect()
}

pub struct Schedule<'a> {
    tasks: &'a [Task],
    cache: &'a Cache,
    console: &'a Console,
    pub outcomes: Vec<Outcome>,
    /// The tasks whose inputs are not ready, each with those that it waits for.
    blocked: Vec<(usize, BTreeSet<usize>)>,
    /// The tasks that must run and can, in the graph's order, each with its estimate of memory.
    due: BTreeSet<(usize, usize)>,
}

impl<'a> Schedule<'a> {
    pub fn new(tasks: &'a [Task], cache: &'a Cache, console: &'a Console) -> Self {
        let outcomes = tasks.iter().map(|_| Outcome::NotDone).collect();
        let awaited = sources(tasks, |task| task.inputs.iter().chain(&task.awaited).collect());
        Self { tasks, cache, console, outcomes, blocked: (0..).zip(awaited).collect(), due: BTreeSet::new() }
    }

    /// After a failure no further task starts, and those that are running finish.
    pub fn run(&mut self, whole: Budget) -> Result<()> {
        let (tasks, cache, console) = (self.tasks, self.cache, self.console);
        let (sender, endings) = mpsc::channel();
        let (mut free, mut failure) = (whole, None);
        std::thread::scope(|scope| {
            loop {
                if failure.is_none() {
                    self.find_due();
                    let due: Vec<(usize, usize)> = self.due.iter().copied().collect();
                    let needs: Vec<_> = due.iter().map(|&(task, bytes)| (tasks[task].stage.resources, bytes)).collect();
                    for (entry, granted) in due.into_iter().zip(share_out(&needs, whole, free)) {
                        let (Some(granted), number, sender) = (granted, entry.0, sender.clone()) else { continue };
                        self.due.remove(&entry);
                        free = Budget { threads: free.threads - granted.threads, bytes: free.bytes - granted.bytes };
                        scope.spawn(move || {
                            sender.send((
                                number,
                                granted,
                                guarded(|| carry_out(&tasks[number], granted.threads, cache, console)),
                            ))
                        });
                    }
                }
                if free == whole {
                    return failure.map_or(Ok(()), Err);
                }
                let (number, granted, outcome) = endings.recv()?;
                free = Budget { threads: free.threads + granted.threads, bytes: free.bytes + granted.bytes };
                match outcome {
                    Ok(outcome) => self.finish(number, outcome),
                    Err(error) => failure = failure.or(Some(error)),
                }
            }
        })
    }

    /// Of the tasks whose inputs have become ready, those that are up to date finish at once.
    fn find_due(&mut self) {
        loop {
            let ready: Vec<_> = self.blocked.extract_if(.., |(_, sources)| sources.is_empty()).collect();
            if ready.is_empty() {
                return;
            }
            let judge = |(number, _): &(usize, _)| {
                let task = &self.tasks[*number];
                self.cache.current(task).ok_or_else(|| task.memory())
            };
            for ((number, _), verdict) in ready.iter().zip(ready.par_iter().map(judge).collect::<Vec<_>>()) {
                match verdict {
                    Ok(usage) => self.finish(*number, Outcome::UpToDate(usage)),
                    Err(bytes) => self.due.extend([(*number, bytes)]),
                }
            }
        }
    }

    fn finish(&mut self, number: usize, outcome: Outcome) {
        self.outcomes[number] = outcome;
        for (_, sources) in &mut self.blocked {
            sources.remove(&number);
        }
        self.console.count_task();
    }
}

fn carry_out(task: &Task, threads: usize, cache: &Cache, console: &Console) -> Result<Outcome> {
    cache.before_running(task)?;
    let usage = child::run(task, threads, console)?;
    Ok(Outcome::Ran { has_changed_outputs: cache.after_running(task, &usage)?, usage })
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::Resources::{High, Low, Medium, Single, Training};
    use super::*;
    use crate::numerics::random::stream;

    const GB: usize = 1 << 30;

    fn threads(needs: &[(Resources, usize)], threads: usize, gigabytes: usize) -> Vec<usize> {
        let whole = Budget { threads, bytes: gigabytes * GB };
        share_out(needs, whole, whole).iter().map(|granted| granted.map_or(0, |own| own.threads)).collect()
    }

    #[test]
    fn a_big_node_is_shared_and_a_small_one_is_not() {
        assert_eq!(threads(&[(Medium, 0); 10], 32, 99), [4, 4, 4, 4, 4, 4, 4, 4, 0, 0]);
        assert_eq!(threads(&[(Medium, 0); 2], 32, 99), [16, 16]);
        assert_eq!(threads(&[(Single, 0), (Training, 0)], 32, 99), [1, 31]);
        assert_eq!(threads(&[(Single, 0), (Training, 0), (Single, 0)], 2, 99), [1, 0, 1]);
    }

    #[test]
    fn memory_limits_the_tasks_but_never_stops_the_run() {
        assert_eq!(threads(&[(Low, 3 * GB), (Low, 3 * GB), (Low, 0)], 6, 5), [2, 0, 4]);
        assert_eq!(threads(&[(Low, 9 * GB), (Low, 0)], 4, 5), [2, 0]);
    }

    #[test]
    fn no_more_is_granted_than_there_is_and_always_something() {
        let random = &mut stream(0, 0);
        for _ in 0..1000 {
            let whole = Budget { threads: random.random_range(1..130), bytes: random.random_range(1..20 * GB) };
            let need = |_| ([Single, Low, Medium, High][random.random_range(0..4)], random.random_range(0..8 * GB));
            let granted: Vec<Budget> =
                share_out(&(0..9).map(need).collect::<Vec<_>>(), whole, whole).into_iter().flatten().collect();
            assert!((1..=whole.threads).contains(&granted.iter().map(|own| own.threads).sum()));
            assert!(granted.iter().map(|own| own.bytes).sum::<usize>() <= whole.bytes);
        }
    }
}
