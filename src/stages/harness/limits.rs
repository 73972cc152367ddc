//! The limits that a job runs under.

#![allow(unsafe_code)]

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// The bytes of address space that `ulimit -v` allows.
pub fn address_limit() -> Option<u64> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the call only fills in `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    Some(limit.rlim_cur).filter(|&bytes| bytes != libc::RLIM_INFINITY)
}

/// One of Slurm's numbers about this job. It does not always enforce them.
pub fn from_slurm(name: &str) -> Option<u64> {
    std::env::var(format!("SLURM_{name}")).ok()?.parse().ok().filter(|&number| number > 0)
}

/// The least bytes that any limit allows, and whose limit that is.
pub fn memory_limit() -> Option<(u64, &'static str)> {
    let (mut system, own) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, ProcessRefreshKind::nothing());
    let per_cpu = || Some(from_slurm("MEM_PER_CPU")?.saturating_mul(from_slurm("CPUS_ON_NODE").unwrap_or(1)));
    let limits = [
        (Some(system.total_memory()).filter(|&bytes| bytes > 0), "the machine"),
        (from_slurm("MEM_PER_NODE").or_else(per_cpu).map(|megabytes| megabytes.saturating_mul(1 << 20)), "Slurm"),
        (
            system.process(own).and_then(|own| own.cgroup_limits()).map(|group| group.total_memory),
            "the job's control group",
        ),
        (address_limit(), "`ulimit -v`"),
    ];
    limits.into_iter().filter_map(|(bytes, source)| Some((bytes?, source))).min_by_key(|&(bytes, _)| bytes)
}

pub fn respect_limits() {
    // SAFETY: a write past `ulimit -f` then fails like one to a full disk, in place of killing the process.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}
