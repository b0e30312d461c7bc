//! One compilation with the cache, and what to do instead if the engine meets an obstacle.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::SystemTime;
use std::{fs, io};

use cxxlift_abi::Target;
use cxxlift_clang_bridge::{Engine, Job, Listener, Obstacle, Progress};
use rustc_hash::FxHashSet;

use super::checkpoint::{self, Origin};
use super::directory::Directory;
use super::ledger::Ledger;
use super::library::TOKENS_TO_GROW;
use super::plan::{NO_CHECKPOINT, NO_LIBRARY, NO_OTHER_LIBRARIES, NO_WISHES, Plan, Situation};
use super::prefix::Cut;
use super::probe::Probe;
use super::tally::Outcome;
use super::{Usage, wishes};

/// What Clang has done with files and templates.
#[derive(Default)]
struct Observations {
    /// Probes are taken only on the way to a checkpoint.
    probed: Option<FxHashSet<Vec<u8>>>,
    probes: Vec<Probe>,
    parsed: Vec<(Vec<u8>, u32)>,
    wishes: Option<(Vec<u32>, usize)>,
}

impl Listener for Observations {
    fn will_look_at(&mut self, path: &Path) {
        let probed = self.probed.as_mut();
        if probed.is_some_and(|probed| probed.insert(path.as_os_str().as_bytes().to_vec())) {
            self.probes.push(Probe::take(path, SystemTime::now()));
        }
    }

    fn has_parsed(&mut self, header: &[u8], tokens: u32) {
        self.parsed.push((header.to_vec(), tokens));
    }

    fn has_instantiated(&mut self, wishes: &[u32], count: usize) {
        self.wishes = (count >= wishes::FEWEST).then(|| (wishes.to_vec(), count));
    }
}

struct Attempt<'a> {
    situation: Situation<'a>,
    plan: Plan,
    observations: Observations,
    /// What the cache has done so far, if anything.
    outcome: Option<Outcome>,
    /// A failure to write, which does not stop the compilation.
    failure: Option<io::Error>,
}

pub(super) fn compile<'a>(
    directory: &'a Directory<'a>,
    job: Job<'a>,
    source: &'a Path,
    target: Target,
    report: &dyn Fn(Usage),
) -> io::Result<()> {
    let Ok(text) = fs::read(source) else {
        return Ok(());
    };
    let ledger = Ledger::open(directory)?;
    let mut situation = Situation::new(directory, &ledger, job, target, source, &text)?;
    let mut attempt = Attempt {
        plan: situation.plan(),
        situation,
        observations: Observations::default(),
        outcome: None,
        failure: None,
    };
    attempt.run(report);
    // An entry that is over the limit is simply not kept.
    match attempt.conclude() {
        Err(error) if error.kind() == io::ErrorKind::FileTooLarge => Ok(()),
        other => other,
    }
}

impl Attempt<'_> {
    fn run(&mut self, report: &dyn Fn(Usage)) {
        let (job, plan) = (self.situation.job, &self.plan);
        let has_use = plan.uses_library || plan.start.is_some() || plan.goal.is_some();
        let mut engine = has_use.then(|| Engine::new(job)).flatten();
        let mut has_begun = false;
        let finished = engine.as_mut().map(|engine| {
            self.prepare(engine)?;
            has_begun = true;
            self.compile_in(engine, report)
        });
        if finished == Some(Ok(())) {
            return;
        }
        report(Usage::None);
        self.observations.parsed.clear();
        let is_valid = job.compile_plainly(&mut self.observations);
        let (Some(engine), Some(Err(mut obstacle))) = (engine, finished) else {
            return;
        };
        // An error that only the engine meets is a clash with something in the library.
        if obstacle == Obstacle::Error && is_valid {
            obstacle = Obstacle::Declaration;
        }
        self.outcome = Some(Outcome::Obstacle(obstacle));
        match &self.situation.library {
            Some(library) if obstacle == Obstacle::Changed => library.discard(),
            _ if has_begun && is_valid => self.learn(&engine, obstacle),
            _ => {}
        }
    }

    /// Maps what is stored, and lets the library grow.
    fn prepare(&mut self, engine: &mut Engine<'_>) -> Result<(), Obstacle> {
        let Self {
            situation, plan, ..
        } = self;
        let library = situation.library.as_mut().filter(|_| plan.uses_library);
        let images = library.iter().filter_map(|it| it.image.as_ref());
        for image in images.chain(plan.start.iter().map(|(_, it)| &it.image)) {
            image.map_into(engine).map_err(|_| Obstacle::Unsuitable)?;
            self.outcome = Some(Outcome::Hit);
        }
        if let Some((library, growth)) = library.zip(plan.growth.take()) {
            match library.grow(growth, engine, &mut self.observations)? {
                Ok(false) => {}
                Ok(true) => self.outcome = Some(Outcome::Grew),
                Err(error) => {
                    (self.failure, self.outcome) = (Some(error), None);
                    (plan.goal, plan.grants_wishes) = (None, false);
                }
            }
        }
        if plan.grants_wishes {
            let granted = engine.grant(&situation.wishes.lists(), &mut self.observations);
            granted.inspect_err(|_| self.advise(NO_WISHES))?;
        }
        Ok(())
    }

    fn compile_in(
        &mut self,
        engine: &mut Engine<'_>,
        report: &dyn Fn(Usage),
    ) -> Result<(), Obstacle> {
        let Self {
            situation,
            plan,
            observations,
            ..
        } = self;
        observations.probed = plan.goal.map(|_| FxHashSet::default());
        let mut done = Cut::default();
        match &mut plan.start {
            Some((index, checkpoint)) => {
                done = situation.prefix.cuts[*index];
                observations.probes = std::mem::take(&mut checkpoint.probes);
            }
            None => engine.begin(situation.advice & NO_OTHER_LIBRARIES != 0, observations)?,
        }
        if let Some((index, least_tokens)) = plan.goal {
            let (prefix, cut) = (&situation.prefix, situation.prefix.cuts[index]);
            let text = &prefix.text[done.text_end..cut.text_end];
            let progress = engine.parse_directives(text, &prefix.lines, observations)?;
            done = cut;
            if progress.tokens >= least_tokens {
                self.store(engine, cut, progress);
            }
        }
        report(match self.outcome {
            None => Usage::None,
            Some(Outcome::Hit) => Usage::Hit,
            Some(_) => Usage::Miss,
        });
        let Situation { text, prefix, .. } = &self.situation;
        engine.finish(
            &text[..done.source_end],
            &prefix.lines,
            &mut self.observations,
        )
    }

    fn store(&mut self, engine: &mut Engine<'_>, cut: Cut, progress: Progress) {
        let Self {
            situation, plan, ..
        } = &*self;
        let library = situation.library.as_ref().filter(|_| plan.uses_library);
        let start = plan.start.as_ref().map(|(_, checkpoint)| checkpoint);
        let wishes = situation.wishes.id().filter(|_| plan.grants_wishes);
        let origin = Origin {
            library_id: situation.library_id(),
            library: library.and_then(|it| it.image.as_ref()),
            checkpoint: start.map(|it| &it.image),
            wishes: wishes.or(start.map(|it| it.wishes)).unwrap_or_default(),
            tokens: start
                .map_or(0, |it| it.tokens)
                .saturating_add(progress.tokens),
        };
        let path = situation.checkpoint_path(cut, progress.has_messages || wishes.is_some());
        let probes = &self.observations.probes;
        match checkpoint::store(situation.directory, &path, engine, &origin, probes) {
            Err(error) => {
                self.advise(NO_CHECKPOINT);
                self.failure = Some(error);
            }
            Ok(()) if self.outcome == Some(Outcome::Grew) || plan.has_whole_checkpoint => {}
            Ok(()) if plan.has_stale_checkpoint => self.outcome = Some(Outcome::HeaderChanged),
            Ok(()) => self.outcome = Some(Outcome::NewCheckpoint),
        }
    }

    fn advise(&self, lesson: u32) {
        let Situation { ledger, advice, .. } = self.situation;
        ledger.update(self.situation.advice_key(), |_| advice | lesson);
    }

    /// Sees to it that the next compilation of the source does not meet the same obstacle.
    fn learn(&self, engine: &Engine<'_>, obstacle: Obstacle) {
        let library = self
            .situation
            .library
            .as_ref()
            .filter(|_| self.plan.uses_library);
        let mut start = self.plan.start.iter();
        let has_wishes = self.plan.grants_wishes || start.any(|(_, it)| it.wishes.0 != 0);
        self.advise(match (obstacle, library) {
            (Obstacle::Macros, Some(library)) if library.learn_switches(engine) => return,
            (Obstacle::Unsuitable | Obstacle::Fault, _) => NO_LIBRARY | NO_CHECKPOINT,
            (Obstacle::Prefix, _) if self.situation.advice & NO_CHECKPOINT == 0 => NO_CHECKPOINT,
            (Obstacle::Declaration | Obstacle::Instantiation | Obstacle::NotIncluded, _)
                if has_wishes =>
            {
                NO_WISHES
            }
            (_, Some(_)) if engine.has_used_other_libraries() => NO_OTHER_LIBRARIES,
            (_, Some(_)) => NO_LIBRARY,
            (_, None) => NO_CHECKPOINT,
        });
        let count = self.situation.obstacles_key();
        self.situation.ledger.update(count, |count| count + 1);
    }

    /// Notes what would have made the compilation quicker, and how it went.
    fn conclude(self) -> io::Result<()> {
        let Self {
            situation,
            observations,
            ..
        } = self;
        // A header that is parsed beside the library's can be an obstacle by itself.
        let least_tokens = match self.outcome {
            Some(Outcome::Obstacle(obstacle)) if obstacle != Obstacle::Error => TOKENS_TO_GROW,
            _ => 1,
        };
        if let Some(library) = &situation.library {
            for (name, tokens) in &observations.parsed {
                library.want(name, least_tokens.max(*tokens));
            }
        }
        let idle = match situation.advice {
            0 => Outcome::NothingStored,
            _ => Outcome::KnownObstacle,
        };
        self.outcome.unwrap_or(idle).count(situation.directory)?;
        if let Some((list, count)) = observations.wishes.filter(|_| situation.can_grant_wishes()) {
            situation.wishes.add(situation.directory, &list, count)?;
        }
        self.failure.map_or(Ok(()), Err)
    }
}
