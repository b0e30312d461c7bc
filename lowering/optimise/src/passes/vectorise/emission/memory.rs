//! Writes the loads and the stores. A load is made when it is first needed, or else before a store that
//! could change it.

use cxxlift_ir::{Binary, Packed, Scalar, Value, Values};

use super::super::{Store, VECTOR};
use super::{Emitter, lane_of};

impl Emitter<'_, '_, '_> {
    /// The address of an access, in one of the iterations of this copy.
    pub(super) fn address(&mut self, index: usize, iteration: u32) -> Value {
        let iteration = (self.editor).emit_with(
            self.at,
            Binary::Add,
            self.strip.index,
            (self.skipped + iteration).into(),
        );
        let address = &self.plan.accesses.0[index].address;
        (self.mining).value_in(self.editor, self.at, address, Scalar::I64, iteration)
    }

    /// If the elements of one part of an access are adjacent, the address of the lowest, and whether they
    /// are in reverse.
    pub(super) fn adjacent(&mut self, index: usize, part: u32) -> Option<(Value, bool)> {
        let access = &self.plan.accesses.0[index];
        let (step, lanes) = (
            access
                .step()
                .filter(|it| it.unsigned_abs() == u64::from(access.size()))?,
            VECTOR / access.size(),
        );
        Some((
            self.address(index, part * lanes + if step < 0 { lanes - 1 } else { 0 }),
            step < 0,
        ))
    }

    /// Gives the next instructions the site of an access.
    pub(super) fn locate(&mut self, index: usize) {
        self.at.site = self.editor.body.values[self.plan.accesses.0[index].inst].site;
    }

    pub(super) fn load(&mut self, index: usize, part: u32) -> Option<Value> {
        if let Some(&known) = self.loads.get(&(index, part)) {
            return Some(known);
        }
        self.locate(index);
        let access = &self.plan.accesses.0[index];
        let (lane, first) = (lane_of(access.ty), part * (VECTOR / access.size()));
        let vector = match self.adjacent(index, part) {
            Some((address, is_reversed)) => {
                let vector = (self.editor).emit_load(self.at, address, 0, Scalar::Vector(lane));
                if is_reversed {
                    self.reverse(vector)
                } else {
                    vector
                }
            }
            None if let Some(is_odd) = self.plan.accesses.follows_neighbour(access) => {
                let (address, start) = (
                    self.address(index, first),
                    -i32::from(is_odd) * access.size() as i32,
                );
                let both = [0, VECTOR as i32].map(|it| {
                    (self.editor).emit_load(self.at, address, start + it, Scalar::Vector(lane))
                });
                self.every_other(both, is_odd)
            }
            None => self.assemble(lane, |this, lane| {
                let address = this.address(index, first + u32::from(lane));
                Some(this.editor.emit_load(this.at, address, 0, access.ty))
            })?,
        };
        self.loads.insert((index, part), vector);
        Some(vector)
    }

    /// Makes one store, or a pair.
    pub(super) fn store(&mut self, stores: &[Store]) -> Option<()> {
        let (accesses, index) = (&self.plan.accesses.0, stores[0].index);
        let width = accesses[index].size();
        for part in 0..self.count(width) {
            let vectors = stores.iter().map(|it| self.part(it.value, width, part));
            let vectors: Values = vectors.collect::<Option<_>>()?;
            for &load in stores.iter().flat_map(|it| &it.loads) {
                (0..self.count(accesses[load].size()))
                    .try_for_each(|part| self.load(load, part).map(drop))?;
            }
            if let [first, second] = stores {
                let low = usize::from(accesses[first.index].follows(&accesses[second.index])?);
                self.locate(second.index);
                let address = self.address(stores[low].index, part * (VECTOR / width));
                for (offset, op) in [(0, Packed::InterleaveLow), (VECTOR, Packed::InterleaveHigh)] {
                    let both = self.packed(op, vectors[low], vectors[1 - low]);
                    self.editor
                        .emit_store(self.at, address, offset as i32, both);
                }
                continue;
            }
            let vector = vectors[0];
            self.locate(index);
            if let Some((address, is_reversed)) = self.adjacent(index, part) {
                let vector = if is_reversed {
                    self.reverse(vector)
                } else {
                    vector
                };
                self.editor.emit_store(self.at, address, 0, vector);
                continue;
            }
            for lane in 0..VECTOR / width {
                let (address, value) = (
                    self.address(index, part * (VECTOR / width) + lane),
                    self.extract(vector, lane),
                );
                self.editor.emit_store(self.at, address, 0, value);
            }
        }
        Some(())
    }
}
