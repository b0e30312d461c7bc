//! Which library a job uses, and when a header joins it.
//!
//! Jobs with the same language and target share one. It is made without their `-D` options and as if
//! they optimised, until one of those *switches* is seen to make a header read otherwise. From then on
//! each value of that switch has a library of its own.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use cxxlift_clang_bridge::{Engine, Job, Listener, Obstacle};

use super::directory::{Directory, Kind};
use super::image::Image;
use super::ledger::{Key, Ledger};
use super::scan::Inclusion;

/// The switches that are known to matter, by how their names start.
const KNOWN_SWITCHES: [&str; 5] = [
    "_GLIBCXX_",
    "_LIBCPP_",
    "_FORTIFY_SOURCE",
    "_FILE_OFFSET_BITS",
    "_TIME_BITS",
];

/// How many tokens earlier compilations must have spent on the headers of a file, for it to be worth
/// writing a library anew, which also ends the checkpoints. `<string>` has about 100,000 and
/// `<stdio.h>` 3,000.
pub(super) const TOKENS_TO_GROW: u32 = 40_000;

const LIFE_WHEN_FULL: Duration = Duration::from_secs(7 * 24 * 3600);

pub(super) struct Library<'a> {
    directory: &'a Directory<'a>,
    ledger: &'a Ledger,
    job: Job<'a>,
    language: Key,
    key: Key,
    /// What decides which file a header's name stands for.
    search: Key,
    kept_switches: Vec<Vec<u8>>,
    pub(super) image: Option<Image>,
}

/// Headers that are to be added, and the right to add them.
pub(super) struct Growth {
    names: Vec<Vec<u8>>,
    _lock: File,
}

fn name_of(switch: &[u8]) -> &[u8] {
    let mut parts = switch.split(|byte| b"=( ".contains(byte));
    parts.next().unwrap_or_default()
}

/// Whether a name is like those of the C++ library's headers, which are always worth keeping.
fn looks_standard(name: &[u8]) -> bool {
    (name.iter()).all(|&byte| byte.is_ascii_lowercase() || byte == b'_')
}

impl<'a> Library<'a> {
    pub(super) fn find(
        directory: &'a Directory<'a>,
        ledger: &'a Ledger,
        job: Job<'a>,
        compiler: Key,
    ) -> Option<Self> {
        let language = compiler.and(job.language()?);
        let mut kept = job.switches();
        kept.retain(|switch| {
            let mut known = KNOWN_SWITCHES.iter();
            known.any(|start| switch.starts_with(start.as_bytes()))
                || ledger.has(language.and("switch").and(name_of(switch)))
        });
        kept.sort_by(|one, other| name_of(one).cmp(name_of(other)));
        let key = kept.iter().fold(language, Key::and);
        Some(Self {
            directory,
            ledger,
            job,
            language,
            key,
            search: job.system_directories().iter().fold(key, Key::and),
            kept_switches: kept.iter().map(|it| name_of(it).to_vec()).collect(),
            image: Image::open(&directory.entry(Kind::Library, key)),
        })
    }

    fn path(&self) -> PathBuf {
        self.directory.entry(Kind::Library, self.key)
    }

    /// It changes whenever the library does.
    pub(super) fn id(&self) -> Key {
        self.image.as_ref().map_or(self.key, |image| image.id)
    }

    /// The library has the header, or has what it can of it. Its one field is the time of its making.
    fn tried(&self, name: &[u8]) -> Option<Key> {
        Some(
            self.search
                .and(self.image.as_ref()?.fields.first()?)
                .and(name),
        )
    }

    fn refused(&self, name: &[u8]) -> Key {
        self.search.and("refused").and(name)
    }

    fn wanted(&self, name: &[u8]) -> Key {
        self.search.and("wanted").and(name)
    }

    /// The library could not be stored within this hour.
    fn full(&self) -> Key {
        let hour = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() / 3600;
        (self.key.and(hour.to_le_bytes())).and(self.directory.file_limit.to_le_bytes())
    }

    fn could_take(&self, name: &[u8]) -> bool {
        !self.tried(name).is_some_and(|key| self.ledger.has(key))
            && !self.ledger.has(self.refused(name))
    }

    /// Notes that a compilation had to parse a header.
    pub(super) fn want(&self, name: &[u8], tokens: u32) {
        (self.ledger).update(self.wanted(name), |sum| sum.saturating_add(tokens));
    }

    fn worth_adding(&self, inclusions: &[Inclusion]) -> Option<Vec<Vec<u8>>> {
        let (mut names, mut tokens, mut has_sure_one) = (Vec::new(), 0, false);
        for inclusion in inclusions.iter().filter(|it| self.could_take(&it.name)) {
            let spent = self.ledger.get(self.wanted(&inclusion.name));
            let is_sure = !inclusion.is_conditional
                && (!self.directory.is_default || looks_standard(&inclusion.name));
            if spent != 0 || is_sure {
                names.push(inclusion.name.clone());
            }
            tokens = spent.saturating_add(tokens);
            has_sure_one |= is_sure;
        }
        let is_in_use = self.image.is_some() || !self.directory.is_default;
        let is_worth = (is_in_use && has_sure_one) || tokens >= TOKENS_TO_GROW;
        (is_worth && !self.ledger.has(self.full())).then_some(names)
    }

    /// Which of a file's system headers should be added first. While another process is adding some,
    /// none are, so nobody waits.
    pub(super) fn plan_growth(&mut self, inclusions: &[Inclusion]) -> Option<Growth> {
        self.worth_adding(inclusions)?;
        let lock = self.directory.try_lock(self.key)?;
        self.image = Image::open(&self.path());
        Some(Growth {
            names: self.worth_adding(inclusions)?,
            _lock: lock,
        })
    }

    /// Adds headers to the library, which the engine has. Gives whether it has been stored anew. After
    /// an error in that, the engine has a library that is in no file.
    pub(super) fn grow(
        &mut self,
        growth: Growth,
        engine: &mut Engine<'_>,
        listener: &mut dyn Listener,
    ) -> Result<io::Result<bool>, Obstacle> {
        let outcome = engine.grow(&self.kept_switches, &growth.names, listener);
        let has_grown = outcome.map_err(|(obstacle, added)| {
            if let Some(name) = growth
                .names
                .get(added)
                .filter(|_| obstacle != Obstacle::Changed)
            {
                self.ledger.mark(self.refused(name));
                return Obstacle::Unshareable;
            }
            obstacle
        })?;
        if (has_grown || self.image.is_none())
            && let Err(error) = self.store(engine)
        {
            self.ledger.mark(self.full());
            return Ok(Err(error));
        }
        for key in growth.names.iter().filter_map(|name| self.tried(name)) {
            self.ledger.mark(key);
        }
        Ok(Ok(has_grown))
    }

    fn store(&mut self, engine: &mut Engine<'_>) -> io::Result<()> {
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let old = self
            .image
            .as_ref()
            .and_then(|it| it.fields.first()?.first_chunk());
        let birth = old.map_or(now, |&bytes| u128::from_le_bytes(bytes));
        let fields = vec![birth.to_le_bytes().to_vec()];
        let memory = engine.seal();
        // It must leave room for checkpoints. An old one may be full of what nobody needs any more.
        if memory.len() as u64 > self.directory.file_limit / 4 * 3 {
            if now.saturating_sub(birth) > LIFE_WHEN_FULL.as_nanos() {
                self.discard();
            }
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let all = Vec::from_iter(std::iter::once(0..memory.len()));
        let image = Image::write(self.directory, &self.path(), memory, all, fields)?;
        // From now on the system can tell which pages differ from the file's.
        self.image.insert(image).map_into(engine)
    }

    pub(super) fn discard(&self) {
        let _ = fs::remove_file(self.path());
    }

    /// After a header has read otherwise, blames the job's switches that the library knows of and
    /// does not heed. Gives whether there were any.
    pub(super) fn learn_switches(&self, engine: &Engine<'_>) -> bool {
        let switches = self.job.switches();
        let mut names: Vec<&[u8]> = switches.iter().map(|it| name_of(it)).collect();
        names.retain(|&name| {
            !self.kept_switches.iter().any(|kept| kept == name) && engine.library_mentions(name)
        });
        // The level of optimisation comes last, and is the least likely.
        if names.len() > 1 {
            names.retain(|&name| name != b"__OPTIMIZE__");
        }
        for name in &names {
            self.ledger.mark(self.language.and("switch").and(name));
        }
        !names.is_empty()
    }
}
