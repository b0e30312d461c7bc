//! A second source of definitions, which a module asks before it asks the front end.

use std::sync::Arc;

use cxxlift_abi::{ClassId, Operation, Qualifiers, Result, TypeId};

use crate::{Module, Needed};

/// Something that has declared entities in a module's model, and defines them on demand. The
/// importer of headers in `cxxlift-clang` is one.
///
/// A module does not call it while the model [is trusting](cxxlift_abi::Model::is_trusting).
pub trait Supplier: Send + Sync {
    /// Defines what the module needs, if it can. It says whether it has.
    fn define(&self, module: &mut Module, needed: Needed) -> Result<bool>;

    /// [States](cxxlift_abi::Model::state_operation) an operation of a class, if the class is its.
    fn state_operation(
        &self,
        module: &mut Module,
        class: ClassId,
        operation: Operation,
    ) -> Result<()>;

    /// Is told that nothing more is needed, and that the module is about to be compiled.
    fn finish(&self, module: &mut Module) -> Result<()>;

    /// Is told that a [part](Module::emit_part) has been kept or dropped, and that another begins.
    fn end_part(&self, module: &mut Module, was_kept: bool);
}

impl Module {
    /// Sets who is asked for definitions before [`Self::next_needed`] gives them to the front end.
    pub fn set_supplier(&mut self, supplier: Arc<dyn Supplier>) {
        self.supplier = Some(supplier);
    }

    pub(super) fn supplier(&self) -> Option<Arc<dyn Supplier>> {
        self.supplier.clone().filter(|_| !self.model.is_trusting())
    }

    pub(crate) fn tell_supplier_of_part(&mut self, was_kept: bool) {
        if let Some(supplier) = self.supplier() {
            supplier.end_part(self, was_kept);
        }
    }

    /// Has the supplier state all that decides how an operation is done to a type.
    pub(crate) fn ask_for_statements(
        &mut self,
        ty: TypeId,
        operation: Operation,
        source: Qualifiers,
    ) -> Result<()> {
        let Some(supplier) = self.supplier() else {
            return Ok(());
        };
        loop {
            let mut has_progressed = false;
            for (class, needed) in self.model.unstated_operations(ty, operation, source)? {
                supplier.state_operation(self, class, needed)?;
                has_progressed |= self.model.stated_operation(class, needed).is_some();
            }
            if !has_progressed {
                return Ok(());
            }
        }
    }
}
