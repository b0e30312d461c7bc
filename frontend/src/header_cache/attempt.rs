//! One compilation with the cache: what to start from, what to store, and what to do instead if the
//! engine meets an obstacle.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::SystemTime;
use std::{env, fs, io};

use cxxlift_abi::Target;
use cxxlift_clang_bridge::{Engine, Job, Listener, Obstacle};
use rustc_hash::FxHashSet;

use super::checkpoint::{self, Checkpoint, Origin};
use super::directory::{Directory, Kind};
use super::ledger::{Key, Ledger};
use super::library::{Growth, Library, TOKENS_TO_GROW};
use super::prefix::{Cut, Prefix};
use super::probe::{self, Probe};
use super::tally::Outcome;
use super::{Usage, scan};

/// How many tokens a checkpoint must save. Fewer will do for a source that is compiled again and has a
/// library, since that counts one token for each stretch of its headers.
const TOKENS_TO_SHARE: u32 = 20_000;
const TOKENS_TO_REPEAT: u32 = 500;

/// What earlier obstacles say to do without. Each is a bit of a number in the ledger.
const NO_OTHER_LIBRARIES: u32 = 1;
const NO_LIBRARY: u32 = 2;
const NO_CHECKPOINT: u32 = 4;

/// What Clang has done with files.
#[derive(Default)]
struct Observations {
    /// Probes are taken only on the way to a checkpoint.
    probed: Option<FxHashSet<Vec<u8>>>,
    probes: Vec<Probe>,
    parsed: Vec<(Vec<u8>, u32)>,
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
}

#[derive(Default)]
struct Plan {
    uses_library: bool,
    growth: Option<Growth>,
    /// The checkpoint to start from, and the index of its cut.
    start: Option<(usize, Checkpoint)>,
    /// The cut at which to store one, and how many tokens that must save.
    goal: Option<(usize, u32)>,
    has_stale_checkpoint: bool,
}

struct Attempt<'a> {
    directory: &'a Directory<'a>,
    ledger: &'a Ledger,
    job: Job<'a>,
    source: &'a Path,
    text: &'a [u8],
    prefix: Prefix,
    /// All that decides what the leading directives mean, but for themselves and the files.
    options: Key,
    library: Option<Library<'a>>,
    advice: u32,
    observations: Observations,
    /// The first failure to write, which does not stop the compilation.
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
    // This link leads to the running program even after its file has been replaced.
    let program = probe::identity(&fs::metadata("/proc/self/exe")?);
    let compiler = Key::default().and(program).and(format!("{target:?}"));
    let working_directory = env::current_dir()?;
    let mut attempt = Attempt {
        directory,
        ledger: &ledger,
        job,
        source,
        text: &text,
        prefix: Prefix::of(&text),
        options: (compiler.and(working_directory.as_os_str().as_bytes())).and(job.options()),
        library: Library::find(directory, &ledger, job, compiler),
        advice: 0,
        observations: Observations::default(),
        failure: None,
    };
    attempt.advice = ledger.get(attempt.advice_key());
    let outcome = attempt.run(report);
    if let Some(library) = &attempt.library {
        // A header that is parsed beside the library's can be an obstacle by itself.
        let least = match outcome {
            Outcome::Obstacle(Obstacle::Error) => 1,
            Outcome::Obstacle(_) => TOKENS_TO_GROW,
            _ => 1,
        };
        for (name, tokens) in &attempt.observations.parsed {
            library.want(name, least.max(*tokens));
        }
    }
    outcome.count(directory)?;
    let failure = attempt.failure;
    // An entry that is over the limit is simply not kept.
    (failure.filter(|it| it.kind() != io::ErrorKind::FileTooLarge)).map_or(Ok(()), Err)
}

impl Attempt<'_> {
    fn library_id(&self) -> Key {
        self.library.as_ref().map(Library::id).unwrap_or_default()
    }

    fn source_name(&self) -> &[u8] {
        self.source.as_os_str().as_bytes()
    }

    fn advice_key(&self) -> Key {
        let key = self.options.and(self.source_name()).and(&self.prefix.text);
        key.and_key(self.library_id())
    }

    fn cut_key(&self, cut: Cut) -> Key {
        let text = &self.prefix.text[..cut.text_end];
        // `Path` would tidy the directory's name, which becomes part of those of the headers in it.
        let name = self.source_name();
        let slash = name.iter().rposition(|&byte| byte == b'/');
        let slash = slash.filter(|_| text.contains(&b'"'));
        (self.options.and(text)).and(&name[..slash.map_or(0, |at| at + 1)])
    }

    /// A checkpoint that holds warnings is only for a source that would word them alike.
    fn checkpoint_key(&self, cut: Cut, has_messages: bool) -> Key {
        let key = self.cut_key(cut).and(self.advice.to_le_bytes());
        if !has_messages {
            return key;
        }
        let lines = self.prefix.lines[..cut.directive_count].iter();
        let key = (key.and(self.source_name())).and(self.job.message_style().to_le_bytes());
        lines.fold(key, |key, line| key.and(line.to_le_bytes()))
    }

    fn plan(&mut self) -> Plan {
        let mut plan = Plan::default();
        if self.advice & NO_CHECKPOINT != 0 || !self.job.can_be_divided() {
            self.prefix.cuts.clear();
        }
        let mut cuts = self.prefix.cuts.iter().enumerate().rev();
        plan.start = cuts.find_map(|(index, &cut)| {
            [false, true].into_iter().find_map(|has_messages| {
                let key = self.checkpoint_key(cut, has_messages);
                let path = self.directory.entry(Kind::Checkpoint, key);
                let found = Checkpoint::open(&path, self.library_id())?;
                let holds = found.still_holds();
                plan.has_stale_checkpoint |= !holds;
                holds.then_some((index, found))
            })
        });
        let next_cut = plan.start.as_ref().map_or(0, |(index, _)| index + 1);
        if (plan.start.is_none() || next_cut < self.prefix.cuts.len())
            && let Some(library) = self
                .library
                .as_mut()
                .filter(|_| self.advice & NO_LIBRARY == 0)
        {
            let (id, inclusions) = (
                library.id(),
                scan::system_headers(self.job, self.source, self.text),
            );
            plan.growth = library.plan_growth(&inclusions);
            plan.uses_library =
                plan.growth.is_some() || (library.image.is_some() && !inclusions.is_empty());
            if plan.growth.is_some() || library.id() != id {
                plan.start = None;
            }
        }
        if let Some((_, checkpoint)) = &plan.start {
            plan.uses_library = checkpoint.is_over_library;
        }
        plan.goal = self.goal(&plan);
        plan
    }

    /// The last cut after the start that has been seen before.
    fn goal(&self, plan: &Plan) -> Option<(usize, u32)> {
        let first = plan.start.as_ref().map_or(0, |(index, _)| index + 1);
        let (last, &last_cut) = self
            .prefix
            .cuts
            .iter()
            .enumerate()
            .skip(first)
            .next_back()?;
        if !self.directory.is_default {
            return Some((last, 0));
        }
        let cuts =
            (first..=last).filter(|&it| self.ledger.mark(self.cut_key(self.prefix.cuts[it])));
        let seen = cuts.max();
        let is_repeated = self
            .ledger
            .mark(self.cut_key(last_cut).and(self.source_name()));
        match is_repeated && plan.uses_library {
            true => Some((last, TOKENS_TO_REPEAT)),
            false => Some((seen?, TOKENS_TO_SHARE)),
        }
    }

    fn run(&mut self, report: &dyn Fn(Usage)) -> Outcome {
        let plan = self.plan();
        let has_use = plan.uses_library || plan.start.is_some() || plan.goal.is_some();
        let outcome = match has_use.then(|| Engine::new(self.job)).flatten() {
            Some(mut engine) => match self.run_engine(&mut engine, plan, report) {
                Ok(outcome) => return outcome,
                Err(obstacle) => Outcome::Obstacle(obstacle),
            },
            None => self.idle_outcome(),
        };
        report(Usage::None);
        self.observations.parsed.clear();
        self.job.compile_plainly(&mut self.observations);
        outcome
    }

    fn idle_outcome(&self) -> Outcome {
        match self.advice {
            0 => Outcome::NothingStored,
            _ => Outcome::KnownObstacle,
        }
    }

    fn run_engine(
        &mut self,
        engine: &mut Engine<'_>,
        mut plan: Plan,
        report: &dyn Fn(Usage),
    ) -> Result<Outcome, Obstacle> {
        let library = self.library.as_mut().filter(|_| plan.uses_library);
        let images = library.iter().filter_map(|it| it.image.as_ref());
        let mut outcome = None;
        for image in images.chain(plan.start.iter().map(|(_, it)| &it.image)) {
            image.map_into(engine).map_err(|_| Obstacle::Unsuitable)?;
            outcome = Some(Outcome::Hit);
        }
        if let Some((library, growth)) = library.zip(plan.growth.take()) {
            let grown = library.grow(growth, engine, &mut self.observations);
            match grown.inspect_err(|&it| {
                (it == Obstacle::Changed)
                    .then(|| library.discard())
                    .unwrap_or(())
            })? {
                Ok(false) => {}
                Ok(true) => outcome = Some(Outcome::Grew),
                Err(error) => (self.failure, plan.goal, outcome) = (Some(error), None, None),
            }
        }
        let uses_library = plan.uses_library;
        let finished = self.compile_in(engine, plan, outcome, report);
        finished.inspect_err(|&obstacle| self.learn(engine, obstacle, uses_library))
    }

    fn compile_in(
        &mut self,
        engine: &mut Engine<'_>,
        mut plan: Plan,
        mut outcome: Option<Outcome>,
        report: &dyn Fn(Usage),
    ) -> Result<Outcome, Obstacle> {
        self.observations.probed = plan.goal.map(|_| FxHashSet::default());
        let mut done = Cut::default();
        match &mut plan.start {
            Some((index, checkpoint)) => {
                done = self.prefix.cuts[*index];
                self.observations.probes = std::mem::take(&mut checkpoint.probes);
            }
            None => engine.begin(
                self.advice & NO_OTHER_LIBRARIES != 0,
                &mut self.observations,
            )?,
        }
        if let Some((index, least_tokens)) = plan.goal {
            let cut = self.prefix.cuts[index];
            let text = &self.prefix.text[done.text_end..cut.text_end];
            let progress =
                engine.parse_directives(text, &self.prefix.lines, &mut self.observations)?;
            done = cut;
            if progress.tokens >= least_tokens
                && self.store(engine, &plan, cut, progress.has_messages)
            {
                outcome = match (outcome, plan.has_stale_checkpoint) {
                    (Some(Outcome::Grew), _) => outcome,
                    (_, true) => Some(Outcome::HeaderChanged),
                    (_, false) => Some(Outcome::NewCheckpoint),
                };
            }
        }
        report(match outcome {
            None => Usage::None,
            Some(Outcome::Hit) => Usage::Hit,
            Some(_) => Usage::Miss,
        });
        let skipped = &self.text[..done.source_end];
        engine.finish(skipped, &self.prefix.lines, &mut self.observations)?;
        Ok(outcome.unwrap_or_else(|| self.idle_outcome()))
    }

    /// Gives whether a checkpoint has been stored.
    fn store(
        &mut self,
        engine: &mut Engine<'_>,
        plan: &Plan,
        cut: Cut,
        has_messages: bool,
    ) -> bool {
        let library = self.library.as_ref().filter(|_| plan.uses_library);
        let origin = Origin {
            library_id: self.library_id(),
            library: library.and_then(|it| it.image.as_ref()),
            checkpoint: plan.start.as_ref().map(|(_, it)| &it.image),
        };
        let path = (self.directory).entry(Kind::Checkpoint, self.checkpoint_key(cut, has_messages));
        let stored = checkpoint::store(
            self.directory,
            &path,
            engine,
            &origin,
            &self.observations.probes,
        );
        self.failure = stored.err();
        self.failure.is_none()
    }

    /// Sees to it that the next compilation of the source does not meet the same obstacle.
    fn learn(&self, engine: &Engine<'_>, obstacle: Obstacle, uses_library: bool) {
        let library = self.library.as_ref().filter(|_| uses_library);
        let lesson = match (obstacle, library) {
            (Obstacle::Error, _) => return,
            (Obstacle::Changed, Some(library)) => return library.discard(),
            (Obstacle::Macros, Some(library)) if library.learn_switches(engine) => return,
            (Obstacle::Unsuitable, _) => NO_LIBRARY | NO_CHECKPOINT,
            (Obstacle::Prefix, _) if self.advice & NO_CHECKPOINT == 0 => NO_CHECKPOINT,
            (_, Some(_)) if engine.has_used_other_libraries() => NO_OTHER_LIBRARIES,
            (_, Some(_)) => NO_LIBRARY,
            (_, None) => NO_CHECKPOINT,
        };
        self.ledger
            .update(self.advice_key(), |_| self.advice | lesson);
    }
}
