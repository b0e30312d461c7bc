//! What a compilation starts from, and what it stores on the way.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use cxxlift_abi::Target;
use cxxlift_clang_bridge::Job;

use super::checkpoint::Checkpoint;
use super::directory::{Directory, Kind};
use super::ledger::{Key, Ledger};
use super::library::{Growth, Library};
use super::prefix::{Cut, Prefix};
use super::wishes::Wishes;
use super::{probe, scan};

/// How many tokens a checkpoint must save. Fewer will do for a source that is compiled again and has a
/// library, since that counts one token for each stretch of its headers.
const TOKENS_TO_SHARE: u32 = 20_000;
const TOKENS_TO_REPEAT: u32 = 500;

/// How many tokens are worth parsing again, in order to make one more instantiation ahead.
const TOKENS_FOR_A_WISH: usize = 200;

/// What earlier obstacles say to do without. Each is a bit of a number in the ledger.
pub(super) const NO_WISHES: u32 = 1;
pub(super) const NO_OTHER_LIBRARIES: u32 = 2;
pub(super) const NO_LIBRARY: u32 = 4;
pub(super) const NO_CHECKPOINT: u32 = 8;

/// Advice ends when the library grows, but an obstacle can double the time of a compilation. After so
/// many a source does without the library for as long as it has the same leading directives.
const MOST_OBSTACLES: u32 = 3;

/// A source, and what the cache knows of it.
pub(super) struct Situation<'a> {
    pub(super) directory: &'a Directory<'a>,
    pub(super) ledger: &'a Ledger,
    pub(super) job: Job<'a>,
    source: &'a Path,
    pub(super) text: &'a [u8],
    pub(super) prefix: Prefix,
    /// All that decides what the leading directives mean, but for themselves and the files.
    options: Key,
    pub(super) library: Option<Library<'a>>,
    pub(super) wishes: Wishes,
    pub(super) advice: u32,
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) uses_library: bool,
    pub(super) growth: Option<Growth>,
    pub(super) grants_wishes: bool,
    /// The checkpoint to start from, and the index of its cut.
    pub(super) start: Option<(usize, Checkpoint)>,
    /// The cut at which to store one, and how many tokens that must save.
    pub(super) goal: Option<(usize, u32)>,
    pub(super) has_stale_checkpoint: bool,
    /// There is one for all the directives, which is only being improved.
    pub(super) has_whole_checkpoint: bool,
}

impl<'a> Situation<'a> {
    pub(super) fn new(
        directory: &'a Directory<'a>,
        ledger: &'a Ledger,
        job: Job<'a>,
        target: Target,
        source: &'a Path,
        text: &'a [u8],
    ) -> io::Result<Self> {
        // This link leads to the running program even after its file has been replaced.
        let program = probe::identity(&fs::metadata("/proc/self/exe")?);
        let compiler = Key::default().and(program).and(format!("{target:?}"));
        let options = compiler.and(env::current_dir()?.as_os_str().as_bytes());
        let options = options.and(job.options());
        let mut situation = Self {
            directory,
            ledger,
            job,
            source,
            text,
            prefix: Prefix::of(text),
            options,
            library: Library::find(directory, ledger, job, compiler),
            wishes: Wishes::of(directory, options.and(source.as_os_str().as_bytes())),
            advice: 0,
        };
        situation.advice = ledger.get(situation.advice_key());
        if ledger.get(situation.obstacles_key()) >= MOST_OBSTACLES {
            situation.advice |= NO_LIBRARY;
        }
        if situation.advice & NO_CHECKPOINT != 0 || !job.can_be_divided() {
            situation.prefix.cuts.clear();
        }
        Ok(situation)
    }

    pub(super) fn library_id(&self) -> Key {
        self.library.as_ref().map(Library::id).unwrap_or_default()
    }

    fn source_name(&self) -> &[u8] {
        self.source.as_os_str().as_bytes()
    }

    pub(super) fn obstacles_key(&self) -> Key {
        let key = self.options.and("obstacles");
        key.and(self.source_name()).and(&self.prefix.text)
    }

    pub(super) fn advice_key(&self) -> Key {
        self.obstacles_key().and_key(self.library_id())
    }

    fn cut_key(&self, cut: Cut) -> Key {
        let text = &self.prefix.text[..cut.text_end];
        // `Path` would tidy the directory's name, which becomes part of those of the headers in it.
        let name = self.source_name();
        let slash = name.iter().rposition(|&byte| byte == b'/');
        let slash = slash.filter(|_| text.contains(&b'"'));
        (self.options.and(text)).and(&name[..slash.map_or(0, |at| at + 1)])
    }

    /// A checkpoint is a source's own if it holds its wishes, or warnings that name its lines.
    pub(super) fn checkpoint_path(&self, cut: Cut, is_own: bool) -> PathBuf {
        let mut key = self.cut_key(cut).and(self.advice.to_le_bytes());
        if is_own {
            let lines = self.prefix.lines[..cut.directive_count].iter();
            key = (key.and(self.source_name())).and(self.job.message_style().to_le_bytes());
            key = lines.fold(key, |key, line| key.and(line.to_le_bytes()));
        }
        self.directory.entry(Kind::Checkpoint, key)
    }

    pub(super) fn can_grant_wishes(&self) -> bool {
        self.library.is_some()
            && self.advice & (NO_WISHES | NO_LIBRARY) == 0
            && !self.prefix.cuts.is_empty()
    }

    pub(super) fn plan(&mut self) -> Plan {
        let mut plan = Plan::default();
        self.find_checkpoint(&mut plan);
        // Few of the sources that include an edited header are compiled again before its next edit.
        let is_bystander = self.directory.is_default
            && self.ledger.mark(self.options.and(self.text))
            && plan.has_stale_checkpoint;
        let cut_count = self.prefix.cuts.len();
        plan.has_whole_checkpoint = plan.start.as_ref().is_some_and(|it| it.0 + 1 == cut_count);
        plan.grants_wishes = self.can_grant_wishes()
            && !is_bystander
            && self.wishes.id().is_some_and(|id| {
                plan.start.as_ref().is_none_or(|(_, it)| {
                    it.wishes != id
                        && (it.tokens as usize) < self.wishes.newest_count() * TOKENS_FOR_A_WISH
                })
            });
        if (!plan.has_whole_checkpoint || plan.grants_wishes) && self.advice & NO_LIBRARY == 0 {
            self.plan_library(&mut plan);
        }
        if let Some((_, checkpoint)) = &plan.start {
            plan.uses_library = checkpoint.is_over_library;
        }
        plan.goal = match plan.grants_wishes {
            true => Some((cut_count - 1, 0)),
            false => self.goal(&plan, is_bystander),
        };
        plan
    }

    fn find_checkpoint(&self, plan: &mut Plan) {
        let mut cuts = self.prefix.cuts.iter().enumerate().rev();
        plan.start = cuts.find_map(|(index, &cut)| {
            [true, false].into_iter().find_map(|is_own| {
                let found =
                    Checkpoint::open(&self.checkpoint_path(cut, is_own), self.library_id())?;
                let holds = found.still_holds();
                plan.has_stale_checkpoint |= !holds;
                holds.then_some((index, found))
            })
        });
    }

    fn plan_library(&mut self, plan: &mut Plan) {
        let Some(library) = &mut self.library else {
            return;
        };
        let inclusions = scan::system_headers(self.job, self.source, self.text);
        let id = library.id();
        plan.growth = library.plan_growth(&inclusions);
        plan.uses_library =
            plan.growth.is_some() || (library.image.is_some() && !inclusions.is_empty());
        plan.grants_wishes &= plan.uses_library;
        if plan.growth.is_some() || plan.grants_wishes || library.id() != id {
            plan.start = None;
        }
    }

    /// The last cut after the start that has been seen before.
    fn goal(&self, plan: &Plan, is_bystander: bool) -> Option<(usize, u32)> {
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
        let is_seen = |&index: &usize| self.ledger.mark(self.cut_key(self.prefix.cuts[index]));
        let seen = (first..=last).filter(is_seen).max();
        let is_repeated = self
            .ledger
            .mark(self.cut_key(last_cut).and(self.source_name()));
        match is_repeated && plan.uses_library && !is_bystander {
            true => Some((last, TOKENS_TO_REPEAT)),
            false => Some((seen?, TOKENS_TO_SHARE)),
        }
    }
}
