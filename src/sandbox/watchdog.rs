//! Ends the worker when a plan passes its time or memory limit, or when the command that started it is gone.
//!
//! Monty checks its own limits only between instructions, and one instruction can take minutes or gigabytes. Time is
//! processor time, so that a busy machine or a slow tool fails no reply.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::base::fault::{Fault, Reason};

const TIME_LIMIT: Duration = Duration::from_secs(2);
pub const MEMORY_LIMIT: u64 = 256 << 20;
/// A worker that has grown by more is replaced, so that what it still holds does not count against the next plan.
const LEAN: u64 = 32 << 20;
const TICK: Duration = Duration::from_millis(10);

/// The worker's exit statuses.
pub const OUT_OF_TIME: i32 = 70;
pub const OUT_OF_MEMORY: i32 = 71;

pub fn out_of_time() -> Fault {
    Fault::new(Reason::Limit, format!("the plan ran over the limit of {} s", TIME_LIMIT.as_secs()))
}

pub fn out_of_memory() -> Fault {
    Fault::new(Reason::Limit, format!("the plan's memory is over the limit of {} MB", MEMORY_LIMIT >> 20))
}

#[derive(Default)]
pub struct Watchdog {
    /// The processor time, in microseconds, at which the running plan is over its limit. Zero between plans.
    deadline: AtomicU64,
    /// The most memory seen so far, beyond what the worker started with.
    growth: AtomicU64,
}

impl Watchdog {
    pub fn start() -> std::io::Result<Arc<Self>> {
        system::forbid_core_files();
        let at_start = system::peak_memory();
        let watchdog = Arc::new(Self::default());
        let shared = Arc::clone(&watchdog);
        std::thread::Builder::new().spawn(move || {
            while system::input_stays_open(TICK) {
                let deadline = shared.deadline.load(Relaxed);
                if deadline == 0 {
                    continue;
                }
                let growth = system::peak_memory().saturating_sub(at_start);
                shared.growth.store(growth, Relaxed);
                if growth > MEMORY_LIMIT {
                    std::process::exit(OUT_OF_MEMORY);
                }
                if system::processor_time().as_micros() as u64 > deadline {
                    std::process::exit(OUT_OF_TIME);
                }
            }
            std::process::exit(0)
        })?;
        Ok(watchdog)
    }

    pub fn watch<T>(&self, plan: impl FnOnce() -> T) -> T {
        self.deadline.store((system::processor_time() + TIME_LIMIT).as_micros() as u64, Relaxed);
        let outcome = plan();
        self.deadline.store(0, Relaxed);
        outcome
    }

    pub fn is_lean(&self) -> bool {
        self.growth.load(Relaxed) <= LEAN
    }
}

#[cfg(unix)]
mod system {
    use std::time::Duration;

    pub fn forbid_core_files() {
        // SAFETY: the pointer is to a live `rlimit`.
        unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
    }

    /// Sleeps, but wakes when the other end of standard input closes, as it does however its process ends.
    pub fn input_stays_open(time: Duration) -> bool {
        let mut input = libc::pollfd { fd: libc::STDIN_FILENO, events: 0, revents: 0 };
        // SAFETY: the pointer is to one live `pollfd`.
        unsafe { libc::poll(&mut input, 1, time.as_millis() as i32) <= 0 }
    }

    fn usage() -> libc::rusage {
        // SAFETY: `rusage` is plain numbers, and the pointer is to a live one.
        unsafe {
            let mut usage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_SELF, &mut usage);
            usage
        }
    }

    pub fn processor_time() -> Duration {
        let usage = usage();
        let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
        duration(usage.ru_utime) + duration(usage.ru_stime)
    }

    /// In bytes. On Linux `ru_maxrss` starts at the parent's size, so it is only the second choice.
    pub fn peak_memory() -> u64 {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
        let unit = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
        peak.unwrap_or_else(|| usage().ru_maxrss as u64) * unit
    }
}

/// Time is the clock's, and memory is limited only by Monty's check before a large allocation.
#[cfg(not(unix))]
mod system {
    use std::sync::LazyLock;
    use std::time::{Duration, Instant};

    pub fn forbid_core_files() {}

    pub fn input_stays_open(time: Duration) -> bool {
        std::thread::sleep(time);
        true
    }

    pub fn processor_time() -> Duration {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed()
    }

    pub fn peak_memory() -> u64 {
        0
    }
}
