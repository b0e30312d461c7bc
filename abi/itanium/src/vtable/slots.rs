//! The order of virtual function pointers (section 2.5.2).
//!
//! A class has the slots of its primary base, and then one for each function that it declares,
//! unless the function can take over the slot of one that it overrides.

use std::sync::Arc;

use cxxlift_abi::{
    ClassId, Error, FunctionId, FunctionKind, Model, Offset, Result, Variant, VirtualKind,
};
use rustc_hash::FxHashMap;

use crate::dialect::tables::{CONSTEVAL_SLOTS, IMPLICIT_OPERATORS_FIRST};
use crate::{Abi, PrimaryBase};

/// A virtual function pointer in a class's primary table.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    /// The last function to take the slot, in the chain of primary bases.
    pub(super) function: FunctionId,
    pub(super) variant: Variant,
    /// The class that declares it.
    pub(super) class: ClassId,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Slots {
    pub(super) all: Vec<Slot>,
    /// For each root, the first slot of its most derived overrider in the chain.
    pub(super) by_root: FxHashMap<FunctionId, usize>,
}

/// The variants of a virtual function that have a slot, in order.
pub(super) fn virtual_variants(model: &Model, function: FunctionId) -> &'static [Variant] {
    match model[function].kind() {
        FunctionKind::Destructor(_) => &[Variant::Complete, Variant::Deleting],
        _ => &[Variant::Complete],
    }
}

/// The virtual functions that a class declares and that have a place in its tables, in order.
pub(super) fn tabled_functions(
    model: &Model,
    class: ClassId,
) -> Result<impl Iterator<Item = FunctionId>> {
    let has_all = CONSTEVAL_SLOTS.holds(model.target());
    let declared = model.definition(class)?.virtual_functions().iter();
    let reorders = IMPLICIT_OPERATORS_FIRST.holds(model.target());
    let first = (declared.clone().rev()).filter(move |entry| reorders && entry.is_implicit());
    let rest = declared.filter(move |entry| !(reorders && entry.is_implicit()));
    Ok((first.chain(rest))
        .filter(move |entry| has_all || entry.kind() != VirtualKind::Consteval)
        .map(|entry| entry.function()))
}

impl Abi {
    /// Where a virtual function's pointer is, from the address point of its own class's table.
    pub fn slot_offset(
        &mut self,
        model: &Model,
        function: FunctionId,
        variant: Variant,
    ) -> Result<Offset> {
        model.check(function)?;
        let entry = model.virtual_function(function);
        let class = (entry.filter(|entry| entry.kind() != VirtualKind::Consteval))
            .and(model[function].kind().class());
        let mut variants = virtual_variants(model, function).iter();
        let (Some(class), Some(position)) = (class, variants.position(|&v| v == variant)) else {
            let name = model.describe_function(function);
            let reason = match (entry, model[function].kind().class()) {
                (None, Some(class)) if !model.is_defined(class) => ": its class is incomplete",
                (None, _) => ": it is not virtual",
                _ => "",
            };
            return Err(Error::new(format!(
                "'{name}' has no virtual table slot{reason}"
            )));
        };
        let slots = self.slots(model, class)?;
        let first = slots.by_root[&self.vtables.overriding.root(function)];
        Ok(super::entries(model, first + position).offset())
    }

    pub(super) fn slots(&mut self, model: &Model, class: ClassId) -> Result<Arc<Slots>> {
        let mut missing = Vec::new();
        let mut next = Some(class);
        while let Some(class) = next.filter(|class| !self.vtables.slots.contains_key(class)) {
            missing.push(class);
            let primary = self.layout_ref(model, class)?.primary_base();
            next = primary.map(PrimaryBase::class);
        }
        let known = next.map(|class| self.vtables.slots[&class].clone());
        let mut slots = known.unwrap_or_default();
        for class in missing.into_iter().rev() {
            self.vtables.overriding.declared(model, class)?;
            for function in tabled_functions(model, class)? {
                self.take_slot(model, Arc::make_mut(&mut slots), class, function)?;
            }
            self.vtables.slots.insert(class, slots.clone());
        }
        Ok(slots)
    }

    fn take_slot(
        &mut self,
        model: &Model,
        slots: &mut Slots,
        class: ClassId,
        function: FunctionId,
    ) -> Result<()> {
        let mut roots = self.vtables.overriding.roots(function).iter();
        let mut first = slots.all.len();
        if let Some(&inherited) = roots.find_map(|root| slots.by_root.get(root)) {
            let overridden = slots.all[inherited].function;
            if self.result_path(model, function, overridden)?.is_none() {
                first = inherited;
            }
        }
        for (index, &variant) in (first..).zip(virtual_variants(model, function)) {
            let slot = Slot {
                function,
                variant,
                class,
            };
            match slots.all.get_mut(index) {
                Some(inherited) => *inherited = slot,
                None => slots.all.push(slot),
            }
        }
        let roots = self.vtables.overriding.roots(function).iter();
        slots.by_root.extend(roots.map(|&root| (root, first)));
        Ok(())
    }
}
