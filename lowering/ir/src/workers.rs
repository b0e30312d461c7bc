//! Runs independent jobs on several threads.
//!
//! Threads live for one batch and never spin, because compile time is paid for in CPU time when a
//! parallel build has every core busy.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

/// A thread is started only for this many jobs. With fewer, starting it costs more than it saves.
const JOBS_PER_THREAD: usize = 16;

/// And only for jobs that seem to take this long, to judge by the first ones. A debug build does not
/// wait, so that the tests use threads.
const TIME_PER_THREAD: Duration = Duration::from_millis(if cfg!(debug_assertions) { 0 } else { 4 });

#[derive(Clone, Copy, Debug)]
pub struct Workers {
    /// Without a limit there is a thread for each core.
    limit: Option<NonZeroUsize>,
}

impl Workers {
    /// Does each job on the calling thread.
    pub const ONE: Self = Self {
        limit: Some(NonZeroUsize::MIN),
    };

    pub fn new(limit: Option<NonZeroUsize>) -> Self {
        Self { limit }
    }

    /// Counting the cores reads files, which takes longer than compiling a small function. So it is
    /// left until a second thread is wanted.
    fn threads(self, wanted: usize) -> usize {
        if wanted <= 1 {
            return 1;
        }
        let limit = self.limit.or_else(|| thread::available_parallelism().ok());
        wanted.min(limit.map_or(1, NonZeroUsize::get))
    }

    /// Maps each job to its result, in order. Each thread has scratch state of its own, which must
    /// not influence results.
    pub fn map<Job: Send, State, Output: Send>(
        self,
        jobs: Vec<Job>,
        new_state: impl Fn() -> State + Sync,
        work: impl Fn(&mut State, Job) -> Output + Sync,
    ) -> Vec<Output> {
        let count = jobs.len();
        let queue = Mutex::new(jobs.into_iter().enumerate());
        let work_while = |state: &mut State, goes_on: &dyn Fn() -> bool| {
            let next = || goes_on().then(|| queue.lock().ok()?.next())?;
            let done = std::iter::from_fn(next).map(|(index, job)| (index, work(state, job)));
            done.collect::<Vec<(usize, Output)>>()
        };
        let (mut state, start) = (new_state(), Instant::now());
        let mut done = work_while(&mut state, &|| start.elapsed() < TIME_PER_THREAD);
        let share = done.len().max(JOBS_PER_THREAD);
        let threads = self.threads((count - done.len()) / share);
        if threads == 1 {
            done.extend(work_while(&mut state, &|| true));
            return done.into_iter().map(|(_, output)| output).collect();
        }
        thread::scope(|scope| {
            let help = || work_while(&mut new_state(), &|| true);
            // A thread that cannot be started only leaves more for the others.
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, help).ok();
            let others: Vec<_> = (1..threads).filter_map(spawn).collect();
            done.extend(work_while(&mut state, &|| true));
            for other in others {
                match other.join() {
                    Ok(more) => done.extend(more),
                    Err(panic) => std::panic::resume_unwind(panic),
                }
            }
        });
        done.sort_by_key(|&(index, _)| index);
        done.into_iter().map(|(_, output)| output).collect()
    }
}
