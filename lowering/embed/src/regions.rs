//! Which region each block of a host function is in, and the check that the function keeps to that.
//!
//! A region is code whose exceptions land at one pad. A block is in one region as a whole, and is in
//! that of its predecessors unless it is a *gate*, which only a cursor makes. So a jump that skips a
//! cleanup reaches some block from two regions, or a return from within one.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::{
    Block, ExternalName, Function, Inst, InstructionData, UserExternalName, UserExternalNameRef,
};
use cranelift_module::FuncOrDataId;
use cxxlift_backend::fragment::Referent;
use cxxlift_backend::host::{Actions, Pad};

use crate::Cursor;
use crate::model::{Error, Result};

/// The namespace of the name that marks a function as having regions. Nothing refers to the name.
const MARK: u32 = u32::from_be_bytes(*b"cxxl");
/// The index of the region that is the whole function.
pub(crate) const ROOT: usize = 0;

/// Emits what runs when a region is left without an exception.
pub(crate) type Exit = Arc<dyn Fn(&mut Cursor) -> Result<()> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Entry {
    pub parent: usize,
    /// It is `None` for the root alone.
    pub pad: Option<Pad>,
    pub exit: Option<Exit>,
    /// Whether it is the code of a cleanup, which must run to its end.
    pub is_cleanup: bool,
    pub has_ended: bool,
}

/// All that is known of a function that is being built and has a landing pad.
pub(crate) struct Regions {
    /// No other function in the process has this number.
    pub serial: u32,
    mark: UserExternalNameRef,
    /// The embedder by whose symbols `actions` names types.
    embedder: u32,
    pub entries: Vec<Entry>,
    /// The regions that have not ended, in the order in which they began. The root is the first.
    pub open: Vec<usize>,
    blocks: HashMap<Block, usize>,
    gates: HashSet<Block>,
    /// How many of the function's instructions `blocks` takes account of.
    followed: usize,
    /// The indices of the instructions that cursors have emitted, in order.
    own: Vec<Range<usize>>,
    pub actions: Actions,
    pub symbols: HashMap<Referent, FuncOrDataId>,
}

/// The regions of the functions that are not defined yet. There are several while one function is
/// built in the middle of another.
#[derive(Default)]
pub(crate) struct Unfinished(Vec<Regions>);

impl Unfinished {
    fn position(&self, function: &Function) -> Option<usize> {
        let names = function.params.user_named_funcs();
        (self.0.iter())
            .rposition(|it| names.get(it.mark) == Some(&UserExternalName::new(MARK, it.serial)))
    }

    pub fn has(&self, function: &Function) -> bool {
        self.position(function).is_some()
    }

    pub fn take(&mut self, function: &Function) -> Option<Regions> {
        self.position(function).map(|index| self.0.remove(index))
    }

    /// The regions of a function, which start as the root alone.
    pub fn of(&mut self, function: &mut Function, embedder: u32) -> Result<&mut Regions> {
        let index = self.position(function).unwrap_or_else(|| {
            self.0.push(Regions::new(function, embedder));
            self.0.len() - 1
        });
        match &mut self.0[index] {
            regions if regions.embedder == embedder => Ok(regions),
            _ => Err(Error::new(
                "another embedder has made a landing pad in this function, and only it can go on",
            )),
        }
    }
}

fn successors(function: &Function, inst: Inst) -> impl Iterator<Item = Block> {
    let dfg = &function.dfg;
    let targets = dfg.insts[inst].branch_destination(&dfg.jump_tables, &dfg.exception_tables);
    targets.iter().map(|target| target.block(&dfg.value_lists))
}

impl Regions {
    fn new(function: &mut Function, embedder: u32) -> Self {
        static FUNCTIONS: AtomicU32 = AtomicU32::new(0);
        let serial = FUNCTIONS.fetch_add(1, Ordering::Relaxed);
        let layout = &function.layout;
        let begun = layout
            .blocks()
            .filter(|&it| layout.first_inst(it).is_some());
        Self {
            serial,
            blocks: begun.map(|block| (block, ROOT)).collect(),
            mark: function.declare_imported_user_function(UserExternalName::new(MARK, serial)),
            embedder,
            entries: vec![Entry::default()],
            open: vec![ROOT],
            gates: HashSet::new(),
            followed: 0,
            own: Vec::new(),
            actions: Actions::default(),
            symbols: HashMap::new(),
        }
    }

    /// The region of a block. One to which no branch leads yet is in the newest that is open.
    pub fn region_of(&mut self, block: Block, function: &Function) -> Result<usize> {
        let count = function.dfg.num_insts();
        for inst in (std::mem::replace(&mut self.followed, count)..count).map(Inst::new) {
            let from = function.layout.inst_block(inst);
            if let Some(&region) = from.and_then(|from| self.blocks.get(&from)) {
                for target in successors(function, inst) {
                    self.blocks.entry(target).or_insert(region);
                }
            }
        }
        let newest = self.open[self.open.len() - 1];
        match *self.blocks.entry(block).or_insert(newest) {
            region if self.entries[region].has_ended => Err(Error::new(format!(
                "{block} is reached from a region that has ended; call `leave` before a jump out of \
                 a region"
            ))),
            region => Ok(region),
        }
    }

    /// Begins a region, and gives its index.
    pub fn begin(&mut self, entry: Entry) -> usize {
        self.open.push(self.entries.len());
        self.entries.push(entry);
        self.entries.len() - 1
    }

    pub fn add_gate(&mut self, block: Block, region: usize) {
        self.gates.insert(block);
        self.blocks.insert(block, region);
    }

    /// Notes that a cursor has emitted the instructions from the one with this index on.
    pub fn claim(&mut self, first: usize, function: &Function) {
        self.own.push(first..function.dfg.num_insts());
    }

    fn owns(&self, inst: Inst) -> bool {
        let index = self.own.partition_point(|it| it.end <= inst.index());
        (self.own.get(index)).is_some_and(|it| it.contains(&inst.index()))
    }

    /// Fails if an exception or a jump could get past a handler or a cleanup of a finished function.
    pub fn check(regions: Option<&Self>, function: &Function) -> Result<()> {
        let layout = &function.layout;
        for inst in layout.blocks().filter_map(|block| layout.last_inst(block)) {
            if function.dfg.insts[inst].exception_table().is_some()
                && !regions.is_some_and(|it| it.owns(inst))
            {
                let cause = "has handlers that no cursor of this module has made for this function";
                return Err(fault(function, inst, cause));
            }
        }
        regions.map_or(Ok(()), |regions| regions.check_flow(function))
    }

    fn check_flow(&self, function: &Function) -> Result<()> {
        if self.open != [ROOT] {
            return Err(Error::new(
                "a region has not ended; each needs its `end`, `end_try` or `end_cleanup`",
            ));
        }
        let entry = function.layout.entry_block().map(|block| (block, ROOT));
        let mut reached: HashMap<Block, usize> = entry.into_iter().collect();
        let mut pending: Vec<(Block, usize)> = entry.into_iter().collect();
        while let Some((block, region)) = pending.pop() {
            for inst in function.layout.block_insts(block) {
                if region != ROOT {
                    self.check_protected(function, inst)?;
                }
                for target in successors(function, inst) {
                    let built_in = self.blocks.get(&target).copied();
                    // Only a cursor's own edge may cross from one region into another.
                    let crosses = self.gates.contains(&target) && self.owns(inst);
                    let arrives_in = built_in.filter(|_| crosses).unwrap_or(region);
                    let earlier = reached.insert(target, arrives_in);
                    if earlier.or(built_in).is_some_and(|it| it != arrives_in) {
                        let cause = "leads into or out of a region; call `leave` before a jump out";
                        return Err(fault(function, inst, cause));
                    }
                    pending.extend(earlier.is_none().then_some((target, arrives_in)));
                }
            }
        }
        Ok(())
    }

    /// Checks an instruction within a region.
    fn check_protected(&self, function: &Function, inst: Inst) -> Result<()> {
        let data = &function.dfg.insts[inst];
        if data.opcode().is_return() {
            let cause = "returns from within a region; call `leave` first";
            return Err(fault(function, inst, cause));
        }
        // Cranelift's own library, such as `memcpy`, throws nothing.
        let is_harmless = matches!(*data, InstructionData::Call { func_ref, .. }
            if matches!(function.dfg.ext_funcs[func_ref].name, ExternalName::LibCall(_)));
        if data.opcode().is_call() && !is_harmless && !self.owns(inst) {
            let cause = "is in a region, and its exceptions would pass by the landing pad; make it \
                with `invoke` or another operation of a cursor from `UnwindModule::at`";
            return Err(fault(function, inst, cause));
        }
        Ok(())
    }
}

fn fault(function: &Function, inst: Inst, cause: &str) -> Error {
    let text = function.dfg.display_inst(inst);
    let block = function.layout.inst_block(inst).expect("it is laid out");
    Error::new(format!("`{text}` in {block} {cause}"))
}
