//! Files and folders of unfinished work, which go when they are dropped or when a signal ends the process.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// What is to be removed, oldest first.
static PENDING: Mutex<Vec<(PathBuf, Removal)>> = Mutex::new(Vec::new());
static HELD: Mutex<()> = Mutex::new(());
static OWNS_SIGNALS: AtomicBool = AtomicBool::new(false);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Removal {
    File,
    /// A folder with all that it holds.
    Tree,
    /// A folder, unless it holds something by then.
    EmptyFolder,
}

impl Removal {
    fn apply(self, path: &Path) {
        _ = match self {
            Self::File => fs::remove_file(path),
            Self::Tree => fs::remove_dir_all(path),
            Self::EmptyFolder => fs::remove_dir(path),
        };
    }
}

/// While it lives, a signal waits. A thread may have only one at a time.
pub struct Hold {
    _guard: MutexGuard<'static, ()>,
}

/// Lets a signal remove unfinished work and end the process. A program that uses the library keeps its own signals.
pub fn take_over_signals() {
    OWNS_SIGNALS.store(true, Ordering::Relaxed);
}

pub fn hold() -> Hold {
    static WATCH: Once = Once::new();
    if OWNS_SIGNALS.load(Ordering::Relaxed) {
        WATCH.call_once(watch);
    }
    Hold { _guard: locked(&HELD) }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Temporary(PathBuf, Removal);

impl Hold {
    /// Takes charge of what was made during this hold, so that no signal comes between the two.
    pub fn temporary(&self, path: PathBuf, removal: Removal) -> Temporary {
        locked(&PENDING).push((path.clone(), removal));
        Temporary(path, removal)
    }

    /// Makes a folder and those above it. Each new one stays only if something is left in it.
    pub fn make_folders(&self, folder: &Path) -> std::io::Result<Folders> {
        let missing: Vec<&Path> = folder.ancestors().take_while(|at| *at != Path::new("") && !at.exists()).collect();
        let mut made = Folders::default();
        for folder in missing.into_iter().rev() {
            match fs::create_dir(folder) {
                Ok(()) => made.0.push(self.temporary(folder.into(), Removal::EmptyFolder)),
                Err(_) if folder.is_dir() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(made)
    }
}

/// New folders, the outer ones first.
#[derive(Default)]
pub struct Folders(Vec<Temporary>);

impl Folders {
    pub fn append(&mut self, mut later: Self) {
        self.0.append(&mut later.0);
    }
}

impl Drop for Folders {
    fn drop(&mut self) {
        while self.0.pop().is_some() {}
    }
}

impl Temporary {
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut pending = locked(&PENDING);
        self.1.apply(&self.0);
        pending.retain(|(path, _)| *path != self.0);
    }
}

#[cfg(unix)]
fn watch() {
    // `nohup`, and a shell's background jobs, ignore some signals on purpose.
    let is_heeded = |signal: &libc::c_int| {
        // SAFETY: zeroes are a valid `sigaction`, and with no new action the call only fills it.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(*signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction != libc::SIG_IGN
        }
    };
    let heeded = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter().filter(is_heeded);
    let Ok(mut signals) = signal_hook::iterator::Signals::new(heeded) else { return };
    std::thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        // Neither lock is given back, so other threads make nothing more.
        let (_held, pending) = (locked(&HELD), locked(&PENDING));
        pending.iter().rev().for_each(|(path, removal)| removal.apply(path));
        // SAFETY: none of these takes a pointer. The first process of a container outlives the signal, hence the exit.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
            libc::_exit(128 + signal)
        }
    });
}

#[cfg(not(unix))]
fn watch() {}
