//! Runs independent jobs on several threads.
//!
//! Threads live for one batch and never spin, because compile time is paid for in CPU time when a
//! parallel build has every core busy.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::thread;

/// A thread is started only for this many jobs. With fewer, starting it costs more than it saves.
const JOBS_PER_THREAD: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Workers {
    threads: usize,
}

impl Workers {
    /// Does each job on the calling thread.
    pub const ONE: Self = Self { threads: 1 };

    pub fn new(limit: Option<NonZeroUsize>) -> Self {
        let limit = limit.or_else(|| thread::available_parallelism().ok());
        let threads = limit.map_or(1, NonZeroUsize::get);
        Self { threads }
    }

    /// Maps each job to its result, in order. Each thread has scratch state of its own, which must
    /// not influence results.
    pub fn map<Job: Send, State, Output: Send>(
        self,
        jobs: Vec<Job>,
        new_state: impl Fn() -> State + Sync,
        work: impl Fn(&mut State, Job) -> Output + Sync,
    ) -> Vec<Output> {
        let threads = self.threads.min(jobs.len() / JOBS_PER_THREAD);
        let queue = Mutex::new(jobs.into_iter().enumerate());
        let drain = || {
            let mut state = new_state();
            let next = || queue.lock().ok()?.next();
            let done = std::iter::from_fn(next).map(|(index, job)| (index, work(&mut state, job)));
            done.collect::<Vec<(usize, Output)>>()
        };
        let mut done = thread::scope(|scope| {
            // A thread that cannot be started only leaves more for the others.
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, drain).ok();
            let others: Vec<_> = (1..threads).filter_map(spawn).collect();
            let mut done = drain();
            for other in others {
                match other.join() {
                    Ok(more) => done.extend(more),
                    Err(panic) => std::panic::resume_unwind(panic),
                }
            }
            done
        });
        done.sort_by_key(|&(index, _)| index);
        done.into_iter().map(|(_, output)| output).collect()
    }
}
