//! Runs compilers and programs so that none of them outlasts its time, or this command.
//!
//! Each child leads a process group, so that stopping a compiler stops what it has started too.

use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, fs, thread};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

/// How long a compiler or a program may run, unless the user says otherwise.
pub const PATIENCE: Duration = Duration::from_secs(300);

/// The most that is read of either output. A child that writes more finds its pipe closed.
const OUTPUT_LIMIT: u64 = 16 << 20;

static RUNNING: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

/// How a child ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Exited(ExitStatus),
    TimedOut(Duration),
}

impl End {
    pub fn code(self) -> Option<i32> {
        match self {
            Self::Exited(status) => status.code(),
            Self::TimedOut(_) => None,
        }
    }
}

impl fmt::Display for End {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exited(status) => status.fmt(out),
            Self::TimedOut(patience) => write!(out, "stopped after {} s", patience.as_secs()),
        }
    }
}

/// A child that has ended, and what it wrote. Bytes that are not UTF-8 are replaced.
pub struct Finished {
    pub end: End,
    pub stdout: String,
    pub stderr: String,
}

fn running() -> MutexGuard<'static, Vec<Pid>> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stops a child's group. That fails only if it has gone already.
fn stop(leader: Pid) {
    let _ = kill_process_group(leader, Signal::KILL);
}

/// Runs `command` with no input, and stops it if it takes longer than `patience`.
pub fn run(command: &mut Command, patience: Duration) -> io::Result<Finished> {
    command.stdin(Stdio::null()).process_group(0);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, leader) = {
        let mut running = running();
        let child = command.spawn()?;
        let leader = Pid::from_child(&child);
        running.push(leader);
        (child, leader)
    };
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let (ended, end) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let readers = [scope.spawn(|| read(stdout)), scope.spawn(|| read(stderr))];
        scope.spawn(move || {
            // The child is not reaped yet, so its number cannot pass to another process.
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(leader), options));
            drop(ended);
        });
        let timed_out = end.recv_timeout(patience) == Err(RecvTimeoutError::Timeout);
        stop(leader);
        running().retain(|&other| other != leader);
        let status = child.wait()?;
        let [stdout, stderr] = readers.map(|reader| reader.join().expect("reading cannot panic"));
        Ok(Finished {
            end: match timed_out {
                true => End::TimedOut(patience),
                false => End::Exited(status),
            },
            stdout: stdout?,
            stderr: stderr?,
        })
    })
}

fn read(pipe: Option<impl Read>) -> io::Result<String> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        pipe.take(OUTPUT_LIMIT).read_to_end(&mut bytes)?;
    }
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// Makes a signal stop every child and remove `scratch` before it ends this process.
pub fn clean_up_on_signals(scratch: PathBuf) -> io::Result<()> {
    // A signal that our parent has us ignore, as `nohup` does, stays ignored.
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = (status.lines().find_map(|line| line.strip_prefix("SigIgn:")))
        .and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    let is_heeded = |signal: &i32| ignored.unwrap_or(0) >> (signal - 1) & 1 == 0;
    let mut signals = Signals::new(
        [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
            .into_iter()
            .filter(is_heeded),
    )?;
    thread::spawn(move || {
        let Some(signal) = signals.forever().next() else {
            return;
        };
        // The lock is kept, so no job starts a child or takes a stopped one for a failure.
        let running = running();
        running.iter().copied().for_each(stop);
        // A job may still be writing its sources, until it next asks for the lock.
        for _ in 0..100 {
            if fs::remove_dir_all(&scratch).is_ok() {
                break;
            }
            thread::sleep(Duration::from_millis(10));
        }
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    });
    Ok(())
}
