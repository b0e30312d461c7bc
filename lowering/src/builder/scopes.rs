//! Scopes and cleanups.
//!
//! ```text
//! { T x; f(); }        construct x; arm C; call f; leave the scope       C: destroy x
//! ```
//!
//! A cleanup's code is recorded once, apart from the function's flow. `elaborate` copies it onto
//! every edge that leaves its scope, and into a landing pad.

use cxxlift_abi::Result;
use cxxlift_ir::{self as ir, BlockId, EntityRef, Op, Recorded, ScopeId, Throws};

use super::{Builder, Cleanup, Scope};
use crate::elaborate::{Action, Branching, Entry, Region, When};

/// Cleanups are copied by recursion, so cleanups within cleanups have a limit.
const CLEANUP_NESTING_LIMIT: usize = 64;

/// Up to this many cleanups in the branches of an expression are tracked path by path.
const MOST_TRACKED_CLEANUPS: usize = 16;

/// The start of code that branches and joins again, as `&&`, `||` and `?:` do.
#[derive(Debug)]
#[must_use = "it must be passed to `end_branches`"]
pub struct Branches {
    scope: Scope,
    head: Option<BlockId>,
    first_block: usize,
    first_entry: usize,
    /// How many entries the open scopes owned.
    owned: usize,
}

pub(super) struct Scopes {
    open: Vec<OpenScope>,
    /// The cleanups whose code is being recorded, outermost first.
    unfinished: Vec<UnfinishedCleanup>,
    /// The cleanups that undo something half done, oldest first, each with its scope.
    undoing: Vec<(ScopeId, Cleanup)>,
    /// How many entries the open scopes own.
    pub entries: usize,
    /// Whether leaving a scope normally may throw, anywhere so far.
    pub may_throw_on_exit: bool,
}

struct OpenScope {
    id: ScopeId,
    entries: usize,
    /// The innermost scope, from this one outwards, that owns an entry.
    nearest_owner: ScopeId,
}

/// A cleanup between `begin_cleanup` and `end_cleanup`.
struct UnfinishedCleanup {
    owner: Option<Scope>,
    when: When,
    inner: Scope,
    resume_at: Option<BlockId>,
    entry: BlockId,
    first_block: usize,
    first_value: usize,
    first_call: usize,
}

impl Scopes {
    pub fn new() -> Self {
        let (id, nearest_owner) = (ScopeId::ROOT, ScopeId::ROOT);
        Self {
            open: vec![OpenScope {
                id,
                entries: 0,
                nearest_owner,
            }],
            unfinished: Vec::new(),
            undoing: Vec::new(),
            entries: 0,
            may_throw_on_exit: false,
        }
    }

    fn innermost(&self) -> &OpenScope {
        &self.open[self.open.len() - 1]
    }

    /// The first block of the cleanup being recorded, or of the function.
    fn region(&self) -> BlockId {
        let cleanup = self.unfinished.last();
        cleanup.map_or(BlockId::ENTRY, |cleanup| cleanup.entry)
    }

    /// The scope that a jump to here must come from, and the region.
    pub fn position(&self) -> (ScopeId, BlockId) {
        (self.innermost().nearest_owner, self.region())
    }

    pub fn is_in_cleanup(&self) -> bool {
        !self.unfinished.is_empty()
    }
}

/// # Scopes and cleanups
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // In a language with `defer`: { defer unlock(); work(); }
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::VOID, [])?;
/// # let unlock = model.add_function(Function::free("unlock", ty))?;
/// # let work = model.add_function(Function::free("work", ty))?;
/// # let ty = model.function_type(TypeId::VOID, [])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let scope = builder.open_scope();
/// builder.begin_cleanup(scope, When::Always)?;
/// builder.call(unlock, &[])?;
/// builder.end_cleanup()?;
/// // `unlock` runs after this, even if it throws.
/// builder.call(work, &[])?;
/// builder.close_scope(scope)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// The innermost open scope. At first it is that of the whole function.
    pub fn scope(&self) -> Scope {
        Scope {
            id: self.scopes.innermost().id,
            depth: self.scopes.open.len() as u32 - 1,
            builder: self.serial,
        }
    }

    /// Opens a scope within the current one. A scope without cleanups costs nothing.
    pub fn open_scope(&mut self) -> Scope {
        let outer = self.scopes.innermost();
        let nearest_owner = outer.nearest_owner;
        let id = self.recording.open_scope(outer.id);
        self.scopes.open.push(OpenScope {
            id,
            entries: 0,
            nearest_owner,
        });
        self.site.scope = id;
        self.note_opening(id);
        self.scope()
    }

    /// Opens a scope that no exception leaves: one that tries to calls `std::terminate`.
    pub fn open_noexcept_scope(&mut self) -> Scope {
        let scope = self.open_scope();
        self.arm(Some(scope), Action::Terminate);
        scope
    }

    /// Closes the innermost scope. Its cleanups run, last first, and its locals end.
    pub fn close_scope(&mut self, scope: Scope) -> Result<()> {
        self.require_open(scope)?;
        if scope != self.scope() || scope.depth == 0 {
            return self.fail("scopes must be closed in the reverse order of their opening");
        }
        while let Some((_, cleanup)) = self.scopes.undoing.pop_if(|it| it.0 == scope.id) {
            if self.is_reachable() {
                self.disarm(cleanup)?;
            }
        }
        let next = (self.is_reachable() && self.scopes.innermost().entries > 0).then(|| {
            let next = self.block();
            self.goto(next, []);
            next
        });
        self.pop_scope();
        if let Some(next) = next {
            self.enter(next);
        }
        Ok(())
    }

    fn pop_scope(&mut self) {
        if let Some(scope) = self.scopes.open.pop() {
            self.scopes.entries -= scope.entries;
            self.recording.close_scope(scope.id);
            self.locate_cleanups(scope.id);
        }
        self.site.scope = self.scopes.innermost().id;
    }

    /// Ends the scope of the whole function, after its last instruction.
    pub(super) fn close_function_scope(&mut self) {
        self.recording.close_scope(ScopeId::ROOT);
        self.locate_cleanups(ScopeId::ROOT);
    }

    pub(super) fn require_open(&self, scope: Scope) -> Result<()> {
        self.own(scope.builder)?;
        match self.scopes.open.get(scope.depth as usize) {
            Some(open) if open.id == scope.id => Ok(()),
            _ => self.fail("a scope is used after it was closed"),
        }
    }

    /// Starts the code of a cleanup for `scope`, which need not be the innermost. What is recorded
    /// until [`Self::end_cleanup`] does not run here. It may use the values computed so far.
    pub fn begin_cleanup(&mut self, scope: Scope, when: When) -> Result<()> {
        self.require_open(scope)?;
        let enclosing = self.scopes.unfinished.last();
        if enclosing.is_some_and(|cleanup| scope.depth < cleanup.inner.depth) {
            return self.fail("a cleanup's code cannot add a cleanup to a scope outside it");
        }
        self.begin_region(Some(scope), when)
    }

    /// The same. A cleanup without an owner stays in force until the function has returned.
    pub(super) fn begin_region(&mut self, owner: Option<Scope>, when: When) -> Result<()> {
        if self.scopes.unfinished.len() == CLEANUP_NESTING_LIMIT {
            let limit = CLEANUP_NESTING_LIMIT;
            return self.fail(format!("cleanups are nested more than {limit} deep"));
        }
        let cleanup = UnfinishedCleanup {
            owner,
            when,
            inner: self.open_scope(),
            resume_at: self.current.take(),
            entry: self.block(),
            first_block: self.recording.started.len(),
            first_value: self.recording.body.values.len(),
            first_call: self.recording.body.calls.len(),
        };
        let entry = cleanup.entry;
        self.scopes.unfinished.push(cleanup);
        self.enter(entry);
        Ok(())
    }

    /// Ends a cleanup's code, and puts the cleanup in force from here.
    ///
    /// Cleanups run in the reverse order of their coming into force. One that was recorded in a
    /// branch runs only if that branch was taken. An exception runs each cleanup that came into
    /// force after the try block that catches it was entered.
    pub fn end_cleanup(&mut self) -> Result<Cleanup> {
        let (owner, action) = self.end_region()?;
        let (entry, builder) = (self.arm(owner, action), self.serial);
        Ok(Cleanup { entry, builder })
    }

    pub(super) fn end_region(&mut self) -> Result<(Option<Scope>, Action)> {
        let Some(inner) = self.scopes.unfinished.last().map(|cleanup| cleanup.inner) else {
            return self.fail("a cleanup is ended that was not begun");
        };
        self.close_scope(inner)?;
        let exit = self.current.take();
        let cleanup = self.scopes.unfinished.pop().expect("it was just seen");
        if let Some(exit) = exit {
            self.recording.end_block(exit);
        }
        self.current = cleanup.resume_at;
        let body = &self.recording.body;
        let mut calls = body.calls.values().skip(cleanup.first_call);
        self.scopes.may_throw_on_exit |=
            cleanup.when != When::Unwinding && calls.any(|call| call.throws == Throws::Propagates);
        let region = Region {
            entry: cleanup.entry,
            exit,
            blocks: cleanup.first_block..self.recording.started.len(),
            first_value: ir::Value::new(cleanup.first_value),
        };
        Ok((cleanup.owner, Action::Cleanup(cleanup.when, region)))
    }

    /// Cancels a cleanup from here on, on this path.
    pub fn disarm(&mut self, cleanup: Cleanup) -> Result<()> {
        self.require_in_region(cleanup)?;
        self.effect(Op::Recorded(Recorded::Disarm(cleanup.entry)));
        Ok(())
    }

    /// Records what undoes the start of an initialisation, if an exception or a jump abandons it
    /// before [`Self::commit`]. Reaching the end of the current scope does not abandon it.
    pub(super) fn undo_if_abandoned(
        &mut self,
        undo: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Cleanup> {
        let scope = self.scope();
        self.begin_cleanup(scope, When::Always)?;
        undo(self)?;
        let cleanup = self.end_cleanup()?;
        self.scopes.undoing.push((scope.id, cleanup));
        Ok(cleanup)
    }

    /// Ends an initialisation that [`Self::undo_if_abandoned`] protects.
    pub(super) fn commit(&mut self, cleanup: Cleanup) -> Result<()> {
        self.scopes.undoing.pop_if(|it| it.1.entry == cleanup.entry);
        self.disarm(cleanup)
    }

    /// Starts code whose branches may add many cleanups to the scopes that are open, as the
    /// temporaries of a long chain of `&&` do. Bracketing it never changes what it does. It keeps
    /// the size of the code linear in the number of cleanups, where it could be quadratic.
    pub fn begin_branches(&self) -> Branches {
        Branches {
            scope: self.scope(),
            head: self.current,
            first_block: self.recording.started.len(),
            first_entry: self.recording.entries.len(),
            owned: self.scopes.entries,
        }
    }

    /// Ends that code, in the scope in which it was begun.
    pub fn end_branches(&mut self, branches: Branches) -> Result<()> {
        self.own(branches.scope.builder)?;
        if branches.scope != self.scope() {
            return self.fail("branches are ended in another scope than they were begun in");
        }
        if self.scopes.entries > branches.owned + MOST_TRACKED_CLEANUPS
            && !self.scopes.is_in_cleanup()
            && let Some(head) = branches.head.filter(|&head| Some(head) != self.current)
        {
            let branching = Branching {
                head,
                blocks: branches.first_block..self.recording.started.len(),
                entries: branches.first_entry..self.recording.entries.len(),
                end: self.recording.tick(),
            };
            self.recording.branchings.push(branching);
        }
        Ok(())
    }

    /// Whether an open scope has a try block, or a cleanup that nothing has cancelled.
    pub(super) fn has_cleanup_in_force(&self) -> bool {
        let is_open = |owner| self.scopes.open.iter().any(|scope| scope.id == owner);
        let is_cancelled = |entry| {
            self.recording
                .body
                .values
                .values()
                .any(|it| it.op == Op::Recorded(Recorded::Disarm(entry)))
        };
        let mut entries = (0..).zip(&self.recording.entries);
        self.scopes.entries > 0
            && entries.any(|(number, it)| it.owner.is_some_and(is_open) && !is_cancelled(number))
    }

    pub(super) fn require_in_region(&self, cleanup: Cleanup) -> Result<()> {
        self.own(cleanup.builder)?;
        if self.recording.entries[cleanup.entry as usize].region != self.scopes.region() {
            return self.fail("a cleanup is cancelled across the edge of another cleanup's code");
        }
        Ok(())
    }

    /// Puts an entry in force.
    pub(super) fn arm(&mut self, owner: Option<Scope>, action: Action) -> u32 {
        let entry = self.recording.entries.len() as u32;
        self.effect(Op::Recorded(Recorded::Arm(entry)));
        if let Some(owner) = owner {
            let scopes = &mut self.scopes.open[owner.depth as usize..];
            scopes[0].entries += 1;
            for scope in scopes {
                scope.nearest_owner = scope.nearest_owner.max(owner.id);
            }
            self.scopes.entries += 1;
            self.note_entry(owner.id, entry);
        }
        let start = self.recording.tick();
        self.recording.entries.push(Entry {
            action,
            owner: owner.map(|owner| owner.id),
            region: self.scopes.region(),
            start,
        });
        entry
    }
}
