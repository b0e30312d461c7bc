//! What the command gives back when a signal ends it: children, temporary files and make's tokens.
//!
//! Each of those is acquired through this file, under one lock. A signal wakes a thread that takes
//! the lock for good, passes the signal on to the children, waits for them, drops all that is held,
//! and lets the signal end the process.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::io;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::failure::{Context, Result};

struct Holdings {
    next_key: u64,
    values: BTreeMap<u64, Box<dyn Send>>,
    children: Vec<Pid>,
}

static HOLDINGS: Mutex<Holdings> = Mutex::new(Holdings {
    next_key: 0,
    values: BTreeMap::new(),
    children: Vec::new(),
});

static IS_INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Starts to watch for signals. It must come before Clang runs, which saves the handlers that it
/// finds and hands a signal on to them.
pub fn watch() -> io::Result<()> {
    let ignored = ignored_signals();
    let watched = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter();
    let watched = watched.filter(|signal| ignored & 1 << (signal - 1) == 0);
    let mut signals = Signals::new(watched.clone())?;
    for signal in watched {
        signal_hook::flag::register(signal, Arc::clone(&IS_INTERRUPTED))?;
    }
    let watcher = thread::Builder::new().name("signals".to_owned());
    watcher.spawn(move || signals.forever().for_each(give_back))?;
    Ok(())
}

/// The mask of the signals that our parent has us ignore, as `nohup` does.
fn ignored_signals() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.map_or(0, |mask| u64::from_str_radix(mask.trim(), 16).unwrap_or(0))
}

fn give_back(signal: c_int) {
    let mut holdings = HOLDINGS.lock().unwrap_or_else(PoisonError::into_inner);
    // Each of these calls fails only for a child that has already gone.
    for &child in &holdings.children {
        let _ = kill_process(
            child,
            Signal::from_named_raw(signal).unwrap_or(Signal::TERM),
        );
    }
    for &child in &holdings.children {
        let _ = waitpid(Some(child), WaitOptions::empty());
    }
    holdings.values.clear();
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}

/// Never returns once a signal has come, so that nobody takes a stopped child for a failure.
fn holdings() -> MutexGuard<'static, Holdings> {
    while IS_INTERRUPTED.load(Ordering::SeqCst) {
        thread::park();
    }
    HOLDINGS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stands for a value that is dropped with it, or on a signal if that comes first.
pub struct Held(u64);

impl Drop for Held {
    fn drop(&mut self) {
        holdings().values.remove(&self.0);
    }
}

/// Calls `acquire`, which must not block. The second of its results is held.
pub fn hold<R, T: Send + 'static>(
    acquire: impl FnOnce() -> io::Result<(R, T)>,
) -> io::Result<(R, Held)> {
    let mut holdings = holdings();
    let (result, value) = acquire()?;
    let key = holdings.next_key;
    holdings.next_key += 1;
    holdings.values.insert(key, Box::new(value));
    Ok((result, Held(key)))
}

/// Makes a temporary directory, which lasts as long as it is held.
pub fn scratch_directory() -> Result<(PathBuf, Held)> {
    let make = || tempfile::tempdir().map(|made| (made.path().to_owned(), made));
    hold(make).context("cannot make a temporary directory")
}

/// Runs a child to its end, and collects whichever of its streams are piped.
pub fn run(command: &mut Command) -> io::Result<Output> {
    let mut before = holdings();
    let child = command.spawn()?;
    let id = Pid::from_child(&child);
    before.children.push(id);
    drop(before);
    let output = child.wait_with_output();
    holdings().children.retain(|&other| other != id);
    output
}
